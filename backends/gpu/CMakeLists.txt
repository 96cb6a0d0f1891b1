collscope_backend(nccl)

# The host code is compiled once, and linked against the real libraries here and a double in tests/.
if(has_gpu_toolkits)
  file(GLOB_RECURSE gpu_sources CONFIGURE_DEPENDS cuda/*.cpp nccl/*.cpp)
  add_library(gpu_host OBJECT ${gpu_sources})
  target_include_directories(gpu_host PUBLIC .. ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(gpu_host SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${NCCL_INCLUDE_DIR})
  target_link_libraries(gpu_host PUBLIC executor collscope_library fmt::fmt)
  # That check needs the type information of interfaces that only the runner has.
  target_compile_options(gpu_host PUBLIC $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${COLLSCOPE_SANITIZERS}>>:-fno-sanitize=vptr>)

  add_library(collscope-gpu MODULE cuda/kernels.cu)
  target_link_libraries(collscope-gpu PRIVATE gpu_host ${NCCL_LIBRARY})
  set_target_properties(collscope-gpu PROPERTIES UNITY_BUILD OFF)
  install(TARGETS collscope-gpu LIBRARY DESTINATION lib)
endif()
