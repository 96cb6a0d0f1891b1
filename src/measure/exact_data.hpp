// Inputs whose reduction is known in closed form, has the same bits in any order of operands, and
// never overflows. Checks therefore need no tolerance, and no second library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <collscope/case.hpp>

#include "measure/pattern_view.hpp"

namespace collscope::measure {

/// Owns the arrays of a PatternView.
struct DataPattern {
  /// Its pointers are not set.
  PatternView shape;
  std::vector<PatternChunk> chunks{};
  std::vector<std::byte> table{};
  std::vector<std::byte> stamps{};

  PatternView view() const {
    PatternView view = shape;
    view.chunks = chunks.data();
    view.table = table.data();
    view.stamps = stamps.empty() ? nullptr : stamps.data();
    return view;
  }
};

class ExactData {
 public:
  /// Stands for the reduction over all ranks, where a rank is asked for.
  static constexpr int all_ranks = -1;

  /// Stands for the reduction over the first `ranks` ranks, of which there is at least one.
  static constexpr int first_ranks(int ranks) { return all_ranks - ranks; }

  /// With stamps, every block of the vector has at least one.
  ExactData(const Call& call, std::uint64_t seed, bool has_stamps = false)
      : call_(call), seed_(seed), has_stamps_(has_stamps) {}

  /// False for an average over more ranks than the type has digits for.
  static bool exists_for(const Call& call);

  /// Describes the elements `first` ... `first + count - 1` of a rank's input, without a stride.
  DataPattern pattern(int rank, Count first, Count count) const;

 private:
  Call call_;
  std::uint64_t seed_;
  bool has_stamps_;
};

std::string format_element(Datatype datatype, const std::byte* element);

}  // namespace collscope::measure
