collscope_module(cpu_backend STATIC cpu USES collscope_library)
target_include_directories(cpu_backend PUBLIC .)

collscope_module(executor STATIC executor USES cpu_backend)

collscope_module(shm_backend STATIC shm USES cpu_backend measure host)

collscope_module(offload_backend STATIC offload USES cpu_backend)

collscope_module(collscope-ucx-meter MODULE mpi/ucx_meter OWN_FLAGS)
set_target_properties(collscope-ucx-meter PROPERTIES UNSANITIZED ON)

function(add_runner name)
  add_executable(collscope-runner-${name} $<TARGET_OBJECTS:runner_main>)
  target_link_libraries(collscope-runner-${name} PRIVATE runner mpi_backend_${name})
  # OpenSHMEM finds the end of the program's data by this symbol, and crashes now and then without it.
  target_link_options(collscope-runner-${name} PRIVATE LINKER:--export-dynamic-symbol=_end)
  install(TARGETS collscope-runner-${name} RUNTIME DESTINATION bin)
endfunction()

# The preload library's half that knows MPI's types. It takes the application's library, and so is
# not linked to one. It exports one function, so that it cannot clash with the application, and
# brings its own registry of algorithms and, where there is a static one, its own C++ library: the
# application may have loaded an older one.
include(CheckLinkerFlag)
check_linker_flag(CXX -static-libstdc++ has_static_libstdcxx)
# Operators new and delete stay replaceable, since strings cross into shared libraries such as fmt.
file(CONFIGURE OUTPUT engine.map CONTENT "{ global: collscope_attach; _Zn[aw]*; _Zd[al]*; local: *; };")
function(add_engine name)
  set(engine collscope-preload-${name})
  collscope_module(engine_${name} STATIC mpi/interposer USES shm_backend rules workload)
  target_include_directories(engine_${name} SYSTEM PRIVATE $<TARGET_PROPERTY:mpi::${name},INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(engine_${name} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  set_target_properties(engine_${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)

  # Its own calls go by the PMPI_ names, so that a profiling tool does not take them for the program's.
  foreach(archive engine_${name} mpi_backend_${name})
    set(renamed_${archive} ${CMAKE_CURRENT_BINARY_DIR}/lib${archive}_pmpi.a)
    add_custom_command(OUTPUT ${renamed_${archive}} DEPENDS ${archive} VERBATIM
      COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJCOPY=${CMAKE_OBJCOPY} -DINPUT=$<TARGET_FILE:${archive}>
              -DOUTPUT=${renamed_${archive}} -P ${PROJECT_SOURCE_DIR}/cmake/CallPmpi.cmake)
  endforeach()
  set(archives ${renamed_engine_${name}} ${renamed_mpi_backend_${name}})
  add_library(${engine} MODULE ${archives} ${collscope_objects})
  target_link_libraries(${engine} PRIVATE ${archives} executor shm_backend offload_backend rules workload
                        $<TARGET_NAME_IF_EXISTS:pugixml::pugixml> ${CMAKE_DL_LIBS} Threads::Threads)
  target_link_options(${engine} PRIVATE LINKER:--undefined=collscope_attach LINKER:--as-needed
                      LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/engine.map
                      LINKER:--wrap=__cxa_atexit LINKER:--undefined=__wrap___cxa_atexit)
  if(has_static_libstdcxx AND NOT COLLSCOPE_SANITIZERS)
    target_link_options(${engine} PRIVATE -static-libstdc++)
  endif()
  set_target_properties(${engine} PROPERTIES LINKER_LANGUAGE CXX
                        LINK_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/engine.map)
  add_dependencies(${engine} collscope-preload)
  install(TARGETS ${engine} LIBRARY DESTINATION lib)
endfunction()

function(add_agent_library name)
  collscope_module(collscope-agent-${name} SHARED mpi/agent_api)
  target_link_libraries(collscope-agent-${name} PRIVATE mpi_backend_${name})
  target_link_options(collscope-agent-${name} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(collscope-agent-${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  install(TARGETS collscope-agent-${name} LIBRARY DESTINATION lib)
endfunction()

# Only these modules are compiled for each library.
foreach(name ${mpi_libraries})
  collscope_module(mpi_backend_${name} STATIC mpi USES executor shm_backend offload_backend mpi::${name}
                   EXCEPT agent_api conformance interposer ucx_meter)
  target_compile_definitions(mpi_backend_${name} PRIVATE COLLSCOPE_MPIRUN="${mpi_launcher_${name}}")
  add_runner(${name})
  collscope_module(conformance_${name} STATIC mpi/conformance USES rules mpi::${name})
  target_include_directories(conformance_${name} PRIVATE .)
  target_link_libraries(collscope-runner-${name} PRIVATE conformance_${name})
  add_engine(${name})
  add_agent_library(${name})
  add_dependencies(collscope-runner-${name} collscope-ucx-meter)
endforeach()
add_library(mpi_backend ALIAS mpi_backend_${default_mpi})

# SMPI gets the same module, less what needs a real library's tool interface.
if(has_simgrid)
  collscope_module(mpi_backend_simgrid STATIC simgrid USES executor shm_backend ${SIMGRID_LIBRARY})
  file(GLOB portable CONFIGURE_DEPENDS mpi/*.cpp mpi/bootstrap/*.cpp mpi/executors/*.cpp mpi/vendors/*.cpp)
  list(FILTER portable EXCLUDE REGEX
       "/(real_substrate|control_variables|open_mpi|mpich|other_vendors|traffic_meters)\\.cpp$")
  target_sources(mpi_backend_simgrid PRIVATE ${portable})
  target_include_directories(mpi_backend_simgrid SYSTEM PRIVATE ${SMPI_INCLUDE_DIR} ${SMPI_INCLUDE_DIR}/..)
  target_compile_definitions(mpi_backend_simgrid PRIVATE COLLSCOPE_SIMULATED COLLSCOPE_MPIRUN="")
  add_runner(simgrid)
endif()

set(plain_runner ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/collscope-runner)
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK collscope-runner-${default_mpi} ${plain_runner} SYMBOLIC)
install(FILES ${plain_runner} DESTINATION bin)

# The host code is compiled once, and linked against the real libraries here and a double in tests/.
if(has_gpu_toolkits)
  file(GLOB_RECURSE gpu_sources CONFIGURE_DEPENDS gpu/*.cpp)
  add_library(gpu_backend OBJECT ${gpu_sources})
  target_include_directories(gpu_backend PUBLIC . ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(gpu_backend SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${NCCL_INCLUDE_DIR})
  target_link_libraries(gpu_backend PUBLIC executor collscope_library fmt::fmt)
  # That check needs the type information of interfaces that only the runner has.
  target_compile_options(gpu_backend PUBLIC $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${COLLSCOPE_SANITIZERS}>>:-fno-sanitize=vptr>)

  add_library(collscope-gpu MODULE gpu/cuda/kernels.cu)
  target_link_libraries(collscope-gpu PRIVATE gpu_backend ${NCCL_LIBRARY})
  set_target_properties(collscope-gpu PROPERTIES UNITY_BUILD OFF)
  install(TARGETS collscope-gpu LIBRARY DESTINATION lib)
endif()
