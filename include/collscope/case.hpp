// One point of an experiment: one row of the summary.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include <collscope/circumstances.hpp>
#include <collscope/count_pattern.hpp>
#include <collscope/problem.hpp>
#include <collscope/split.hpp>

namespace collscope {

/// What is computed. Cases with equal calls are compared with each other.
struct Call {
  Collective collective = Collective::allreduce;
  /// In one communicator.
  int ranks = 1;
  /// 0 leaves the placement to the launcher.
  int ranks_per_node = 0;
  Datatype datatype = Datatype::float32;
  /// Fields that the collective lacks keep these defaults.
  Op op = Op::sum;
  int root = 0;
  bool in_place = false;
  /// Elements in the whole vector.
  Count count = 0;
  CountPattern pattern{};
  /// Elements lie this many elements apart; above 1 that takes a derived datatype.
  int stride = 1;
  Split split{};
  Memory memory = Memory::host;
  Mode mode = Mode::blocking;
  /// While it overlaps with computation.
  int progress_calls = 0;
  Background background{};

  /// In all groups together.
  int world_ranks() const { return ranks * split.groups; }
  Count bytes() const { return count * size_bytes(datatype); }
  /// The longest block, or the whole vector for a collective without blocks.
  Count block_bytes() const;
  /// A rank's input and output buffers together.
  Count buffer_bytes(int rank) const;
  Problem problem() const;
  /// What the calls of a sweep over sizes have in common.
  Call without_size() const {
    Call call = *this;
    call.count = 0;
    return call;
  }
  auto operator<=>(const Call&) const = default;
};

/// Of the ranks that share `world_rank`'s group in a call.
Placement placement_of_group(const Placement& world, const Call& call, int world_rank);

/// Names and values as the user gave them, in the experiment's order.
using Settings = std::vector<std::pair<std::string, std::string>>;
/// The value that leaves a setting as the library has it.
inline constexpr const char* library_default = "default";
/// `transport=tcp;eager_limit=8KiB`.
std::string to_string(const Settings& settings);

struct Case {
  Call call;
  /// The name shown to users, with any parameters: `ref/ring:segment=64KiB`.
  std::string algorithm;
  /// The shared library that holds the algorithm, if it is not built in.
  std::string file{};
  /// The site's name for the MPI library: `openmpi`.
  std::string library{};
  Settings settings{};

  auto operator<=>(const Case&) const = default;
};

/// The baseline of every comparison.
inline constexpr const char* default_algorithm = "default";

/// For messages: `allreduce, 4 ranks, 64 KiB, float32 sum`.
std::string describe(const Call& call);
/// What follows the size in that text: `, float32 sum`.
std::string describe_data(const Call& call);

}  // namespace collscope
