// The pairs that try a suspect in one launch, and the healthy ones that they are held against.
#pragma once

#include "fabric/roll_call.hpp"
#include "fabric/suspect.hpp"

namespace collscope::fabric {

/// Each call draws other partners, where there are any. The arguments must outlive it.
class PairChooser {
 public:
  /// `suspect` is one of `all`.
  PairChooser(const SwitchTree& tree, const Suspect& suspect, const std::vector<Suspect>& all,
              const Silence& silence, std::uint64_t seed)
      : tree_(&tree), suspect_(&suspect), all_(&all), silence_(&silence), seed_(seed) {}

  /// The node below the suspect link comes first. It is empty if nothing can try the suspect.
  Matching probe();
  /// As many pairs as the probe has, and as far apart if that can be. It is empty if the suspect
  /// touches all.
  Matching control_for(const Matching& probe);

 private:
  /// Which suspects may lie on a pair's way.
  enum class Ignoring : std::uint8_t { none, own, others, all };

  bool is_usable(NodePair pair, Ignoring ignoring) const;
  Matching pair_from(const std::vector<int>& firsts, int distance, Ignoring ignoring);
  const std::vector<int>& sibling();
  Matching pairs_between(const std::vector<int>& firsts, std::size_t count, Ignoring ignoring);
  std::size_t draw(std::size_t bound);

  const SwitchTree* tree_;
  const Suspect* suspect_;
  const std::vector<Suspect>* all_;
  const Silence* silence_;
  std::uint64_t seed_;
  std::uint64_t draws_ = 0;
  std::size_t next_pair_ = 0;
};

}  // namespace collscope::fabric
