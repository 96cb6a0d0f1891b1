// The dips of a soak test, as a run stores and shows them.
#pragma once

#include <collscope/case.hpp>

#include "model/dip.hpp"
#include "results/table.hpp"
#include "support/json_file.hpp"

namespace collscope::results {

struct Summary;

support::Json to_json(const Dip& dip);
Dip dip_from(const support::Json& json);

/// However long the test, it holds only the dips that lost most time.
class DipList {
 public:
  static constexpr std::size_t capacity = 1000;

  /// A further report of the latest dip replaces it.
  void add(const Dip& dip);
  void add(const DipList& later);
  /// In the order of their times.
  const std::vector<Dip>& kept() const { return kept_; }
  Count count() const { return count_; }

 private:
  std::vector<Dip> kept_;
  Count count_ = 0;
};

Table dips_table(const Summary& summary);
/// The worst few, or all that are kept. Empty for a run that is no soak test.
std::string render_dips(const Summary& summary, bool all);

}  // namespace collscope::results
