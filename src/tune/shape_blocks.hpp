// Cuts the job shapes that were not measured into blocks, each of which gets one set of rules.
#pragma once

#include "tune/gain_model.hpp"

namespace collscope::tune {

/// Either one power of two of ranks, or counts between two neighbouring powers.
struct ShapeBlock {
  rules::Series least;
  int most_ranks = 0;
  int most_nodes = 0;
  /// The measured shapes that it is predicted from.
  const MeasuredGains* fewer = nullptr;
  const MeasuredGains* more = nullptr;
  /// See `held_out_error`.
  double error = 0;
  /// MPI's files do not count nodes, so only one shape of a rank count can have library rules.
  bool has_library_rules = true;
};

/// A block lies between two shapes that are alike: on one node, with about as many ranks on each of
/// several nodes, or on the same number of nodes. With `extrapolates`, blocks also reach to just
/// under twice the most ranks. No two overlap, and none holds a measured shape.
std::vector<ShapeBlock> blocks_between(const std::vector<MeasuredGains>& shapes, bool extrapolates);

/// Of a long and evenly spaced list of counts, those worth measuring: its ends, the powers of two,
/// and an odd count in every other octave, since libraries are mostly fitted at powers of two. Any
/// other list is returned whole.
std::vector<int> counts_to_measure(std::vector<int> counts);

}  // namespace collscope::tune
