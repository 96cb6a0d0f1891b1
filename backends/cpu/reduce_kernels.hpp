// Element-wise reductions. Every instruction set is compiled in and chosen at run time, since the
// node that builds is often not the node that measures.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include <collscope/collective.hpp>

namespace collscope::cpu {

enum class InstructionSet { portable, avx2, avx512 };
std::string_view name_of(InstructionSet set);

/// Returns the sets that this processor has, the widest last.
std::vector<InstructionSet> available_instruction_sets();

/// to[i] = left[i] op right[i]. `to` may be either operand, or overlap one from below. Integers
/// wrap round.
using ReduceKernel = void (*)(std::byte* to, const std::byte* left, const std::byte* right,
                              Count count);

inline InstructionSet widest_instruction_set() {
  static const InstructionSet widest = available_instruction_sets().back();
  return widest;
}

/// Returns null if the op is not defined on the datatype. For `avg` it adds, and the division is
/// the caller's.
ReduceKernel reduce_kernel(Datatype datatype, Op op, InstructionSet set = widest_instruction_set());

}  // namespace collscope::cpu
