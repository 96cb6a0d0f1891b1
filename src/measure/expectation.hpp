// What one rank's buffers must hold before a call, and after it.
#pragma once

#include <map>
#include <vector>

#include "measure/exact_data.hpp"

namespace collscope::measure {

/// A range that holds consecutive elements of one rank's input, or of a reduction.
struct ExpectedRange {
  Range range;
  DataPattern pattern;
};

struct Expectation {
  /// `rank` counts within the call's communicator. `output_shift` is as in Prepared.
  Expectation(const Call& call, int rank, const ExactData& data, Count output_shift = 0);

  ExpectedRange input;
  std::vector<ExpectedRange> outputs;
  /// The offset in its buffer of the output's element 0.
  Count output_origin = 0;
  /// For `spmm`, which has no `outputs`: the input of each rank that the product reads.
  std::map<int, DataPattern> operands;
  /// Selects the stamps of all the patterns.
  PatternTurn turn{};
};

}  // namespace collscope::measure
