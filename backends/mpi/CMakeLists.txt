# Only this folder is compiled for each MPI library.
collscope_module(collscope-ucx-meter MODULE ucx_meter OWN_FLAGS)
set_target_properties(collscope-ucx-meter PROPERTIES UNSANITIZED ON)
install(TARGETS collscope-ucx-meter LIBRARY DESTINATION lib)

# The preload library's half that knows MPI's types. It takes the application's library, and so is
# not linked to one.
function(add_interposer name)
  set(library collscope-preload-${name})
  collscope_module(interposer_${name} STATIC interposer USES shm rules recording)
  target_include_directories(interposer_${name} SYSTEM PRIVATE $<TARGET_PROPERTY:mpi::${name},INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(interposer_${name} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  set_target_properties(interposer_${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)

  # Its own calls go by the PMPI_ names, so that a profiling tool does not take them for the program's.
  foreach(archive interposer_${name} mpi_${name})
    set(renamed_${archive} ${CMAKE_CURRENT_BINARY_DIR}/lib${archive}_pmpi.a)
    add_custom_command(OUTPUT ${renamed_${archive}} DEPENDS ${archive} VERBATIM
      COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJCOPY=${CMAKE_OBJCOPY} -DINPUT=$<TARGET_FILE:${archive}>
              -DOUTPUT=${renamed_${archive}} -P ${PROJECT_SOURCE_DIR}/cmake/CallPmpi.cmake)
  endforeach()
  set(archives ${renamed_interposer_${name}} ${renamed_mpi_${name}})
  collscope_guest_library(${library} collscope_attach ${archives})
  target_link_libraries(${library} PRIVATE ${archives} shm backend rules recording)
  target_link_options(${library} PRIVATE LINKER:--undefined=collscope_attach
                      LINKER:--wrap=__cxa_atexit LINKER:--undefined=__wrap___cxa_atexit)
  add_dependencies(${library} collscope-preload)
endfunction()

foreach(name ${mpi_libraries})
  collscope_mpi_module(mpi_${name} "${mpi_launcher_${name}}" mpi::${name})
  collscope_module(mpi_runtime_${name} STATIC "runtime;vendors;onesided" USES mpi_${name} offload conformance_${name})
  collscope_module(conformance_${name} STATIC conformance USES rules mpi::${name})

  collscope_runner(${name} mpi_runtime_${name} portable_backends)
  # OpenSHMEM finds the end of the program's data by this symbol, and crashes now and then without it.
  target_link_options(collscope-runner-${name} PRIVATE LINKER:--export-dynamic-symbol=_end)
  add_dependencies(collscope-runner-${name} collscope-ucx-meter)

  add_interposer(${name})

  collscope_module(collscope-agent-${name} SHARED agent_api)
  target_link_libraries(collscope-agent-${name} PRIVATE mpi_runtime_${name})
  target_link_options(collscope-agent-${name} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(collscope-agent-${name} PROPERTIES CXX_VISIBILITY_PRESET hidden)
  install(TARGETS collscope-agent-${name} LIBRARY DESTINATION lib)
endforeach()
