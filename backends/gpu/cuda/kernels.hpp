// The kernels, and how to launch each. This header is also read by nvcc, as C++17.
#pragma once

#include <cstddef>

#include <collscope/collective.hpp>

#include "measure/pattern_view.hpp"

namespace collscope::gpu {

/// All kernels take this, so that they are launched in one way.
struct KernelArguments {
  std::byte* to = nullptr;
  const std::byte* left = nullptr;
  const std::byte* right = nullptr;
  /// Elements to reduce or divide; bytes to fill or compare.
  Count count = 0;
  /// The divisor, or the length of the period.
  Count parameter = 0;
  /// Its arrays lie on the GPU.
  measure::PatternView pattern{};
};

/// It works with a grid of any size, and best with a thread for this many bytes.
using Kernel = void (*)(KernelArguments);
inline constexpr Count bytes_per_thread = 16;

/// to[i] = left[i] op right[i]; `avg` adds. Null if the op is not defined on the datatype, which
/// must be of a fixed width.
Kernel reduction_kernel(Datatype datatype, Op op);
/// to[i] /= parameter.
Kernel division_kernel(Datatype datatype);
/// Repeats the period at `left` over `to`.
Kernel fill_kernel();
/// Lowers the 64-bit number at `to` to the first offset at which `right` differs from that.
Kernel comparison_kernel();
/// Writes the pattern at `to`. Here and below, `count` is that of its elements, or of its chunks if
/// only stamps are touched.
Kernel pattern_write_kernel(const measure::PatternView& pattern);
/// Lowers the 64-bit number at `to` to the first offset at which `right` differs from the pattern.
Kernel pattern_comparison_kernel(const measure::PatternView& pattern);

}  // namespace collscope::gpu
