// What must happen before what in an MSCCL program.
#pragma once

#include "formats/exchange/msccl_program.hpp"

namespace collscope::exchange {

/// One step of one rank.
struct MscclNode {
  int rank = 0;
  int block = 0;
  int position = 0;
  const MscclStep* step = nullptr;
  /// Other nodes, or -1: the step before it in its block, the one that it waits for, and the one
  /// whose message it receives.
  int previous = -1;
  int awaited = -1;
  int sender = -1;
  /// The earliest turn. Receives have the odd ones, and all that a node needs has an earlier turn
  /// or, in an even turn, an earlier place.
  int turn = 0;

  /// `rank 0, tb 3, step 1 (rrc)`.
  std::string place() const;
};

struct MscclOrder {
  /// By rank, block and position.
  std::vector<MscclNode> nodes;
  /// All nodes, by turn.
  std::vector<int> sequence;
};

/// Throws Flaw for an operand outside its buffer, an unmatched message, or a deadlock.
MscclOrder order_of(const MscclProgram& program);

/// Throws Flaw unless blocks, waits and messages order every two steps that conflict in a chunk.
/// Then one order of the steps stands for all.
void check_races(const MscclProgram& program, const MscclOrder& order);

/// Throws Flaw for a read of an unwritten chunk, or a wrong output. The file names no root, so this
/// returns the one that the results show.
int check_results(const MscclProgram& program, const MscclOrder& order);

/// `o[2]`, `s[0..3]`.
std::string describe_chunks(const Range& range);

}  // namespace collscope::exchange
