# The real backend, and the real kernels compiled for the processor, on a double of CUDA and NCCL.
# It has the real library's name, in a directory that only the tests put on LD_LIBRARY_PATH.
add_library(gpu_double MODULE double/cuda.cpp double/nccl.cpp double/kernels.cpp)
target_link_libraries(gpu_double PRIVATE gpu_host cpu)
target_link_options(gpu_double PRIVATE -Wl,--no-undefined)
set_target_properties(gpu_double PROPERTIES OUTPUT_NAME collscope-gpu
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/double)
# The kernels and the reductions run over every element, so they repay some optimisation.
target_compile_options(gpu_double PRIVATE -O1)

add_library(cuda_aware MODULE double/cuda_aware.c)

add_executable(gpu_check gpu_check.cpp)
target_link_libraries(gpu_check PRIVATE backend cpu)
add_dependencies(gpu_check collscope-gpu)
