// The problems on which an algorithm is proved for one rank count.
#pragma once

#include <string>
#include <vector>

#include "schedule/registry.hpp"

namespace collscope {

struct Trial {
  Problem problem;
  /// The node of each rank.
  std::vector<int> nodes;
  std::string placement_name{};
  /// The trial has equal nodes and a long vector, so the declared cost must hold for it.
  bool bounds_cost = false;
};

/// Up to this many ranks, the trials cross every root, count, buffer mode and placement.
inline constexpr int most_ranks_crossed = 16;
/// Up to this many ranks, the buffer mode alternates between trials. With more, each value of each
/// axis still appears in some trial.
inline constexpr int most_ranks_paired = 128;

/// If `roots` is empty, every root is tried up to `most_ranks_crossed` ranks; with more ranks, only
/// 0, 1, the middle and the last are.
std::vector<Trial> trials_for(const ChosenAlgorithm& chosen, int ranks,
                              const std::vector<int>& roots = {});

/// A trial with blocks of more than 2^32 bytes. For a segmented algorithm, a block is one and a
/// half segments instead, with at most 192 segments in the vector.
Trial long_trial(const ChosenAlgorithm& chosen, int ranks);

std::string describe(const Trial& trial);

}  // namespace collscope
