# The real backend, and the real kernels compiled for the processor, on a double of CUDA and NCCL.
# It has the real library's name, in a directory that only the tests put on LD_LIBRARY_PATH.
file(GLOB double_sources CONFIGURE_DEPENDS double/*.cpp)
add_library(gpu_double MODULE ${double_sources})
target_link_libraries(gpu_double PRIVATE gpu_host cpu)
target_link_options(gpu_double PRIVATE LINKER:--no-undefined
                    LINKER:--wrap=sched_yield,--wrap=setenv,--wrap=unsetenv
                    LINKER:--wrap=_ZNSt6chrono3_V212steady_clock3nowEv)
set_target_properties(gpu_double PROPERTIES OUTPUT_NAME collscope-gpu
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/double)
# The kernels and the reductions run over every element, so they repay some optimisation.
target_compile_options(gpu_double PRIVATE -O1)
add_custom_command(TARGET gpu_double POST_BUILD WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/double
                   COMMAND ${CMAKE_COMMAND} -E create_symlink libcollscope-gpu.so libnvidia-ml.so.1)

add_library(cuda_aware MODULE double/cuda_aware.c)

file(GLOB check_sources CONFIGURE_DEPENDS check/*.cpp)
add_executable(gpu_check ${check_sources})
target_include_directories(gpu_check PRIVATE ..)
target_link_libraries(gpu_check PRIVATE backend cpu build_info)
target_compile_options(gpu_check PRIVATE -O1)
add_dependencies(gpu_check collscope collscope-gpu collscope-nccl-tuner)
