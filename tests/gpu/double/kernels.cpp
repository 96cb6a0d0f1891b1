// The real kernels, with what nvcc would provide.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <algorithm>

#include "double.hpp"

#define blockIdx gpu_double::place.block
#define threadIdx gpu_double::place.thread
#define blockDim gpu_double::place.block_size
#define gridDim gpu_double::place.grid_size
#define atomicMin(place, value) (*(place) = std::min(*(place), value))

#include "gpu/cuda/kernels.cu"

#undef blockIdx
#undef threadIdx
#undef blockDim
#undef gridDim
#undef atomicMin
