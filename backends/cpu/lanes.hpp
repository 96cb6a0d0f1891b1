// The compiler's generic vectors, which become whatever instructions the calling function may
// use. So all that works on them is inlined into an entry point for each instruction set.
#pragma once

#include "cpu/reduce_kernels.hpp"

#ifdef __x86_64__
#define COLLSCOPE_AVX2 gnu::target("avx2,f16c")
#define COLLSCOPE_AVX512 gnu::target("avx512f,avx512bw,avx512dq,avx512vl")
#endif

namespace collscope::cpu {

template <Op op, class Vector>
[[gnu::always_inline]] inline void combine_into(Vector& a, const Vector& b) {
  if constexpr (op == Op::sum) a += b;
  if constexpr (op == Op::prod) a *= b;
  if constexpr (op == Op::min) a = b < a ? b : a;
  if constexpr (op == Op::max) a = b > a ? b : a;
  if constexpr (op == Op::band) a &= b;
  if constexpr (op == Op::bor) a |= b;
  if constexpr (op == Op::bxor) a ^= b;
}

/// Serves float16 and bfloat16, with sum, prod, min and max.
ReduceKernel half_kernel(Datatype datatype, Op op, InstructionSet set);

}  // namespace collscope::cpu
