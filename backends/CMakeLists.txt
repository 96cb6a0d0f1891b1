# Each folder with a CMakeLists.txt is built. Its backend.cpp, if it has one, registers a back end
# that needs no particular communication library, and becomes the target NAME_backend.
add_library(portable_backends INTERFACE)

# collscope_backend(NAME [USES targets...]) puts that back end into every runner for real machines.
function(collscope_backend name)
  cmake_parse_arguments(backend "" "" USES ${ARGN})
  add_library(${name}_backend OBJECT backend.cpp)
  target_link_libraries(${name}_backend PUBLIC backend ${backend_USES})
  target_precompile_headers(${name}_backend REUSE_FROM precompiled)
  target_link_libraries(portable_backends INTERFACE ${name}_backend $<TARGET_OBJECTS:${name}_backend>)
endfunction()

# collscope_runner(NAME targets...) makes collscope-runner-NAME. One target must define runtime().
function(collscope_runner name)
  add_executable(collscope-runner-${name} $<TARGET_OBJECTS:runner_main>)
  target_link_libraries(collscope-runner-${name} PRIVATE runner ${ARGN})
  install(TARGETS collscope-runner-${name} RUNTIME DESTINATION bin)
endfunction()

# collscope_guest_library(NAME EXPORTS sources...) makes a library that is loaded into other people's
# programs. It exports only the functions that match EXPORTS, so that it cannot clash with them. It
# brings its own registry of algorithms and, where there is a static one, its own C++ library: the
# program may have loaded an older one.
include(CheckLinkerFlag)
check_linker_flag(CXX -static-libstdc++ has_static_libstdcxx)
function(collscope_guest_library name exports)
  set(map ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
  # Operators new and delete stay replaceable, since strings cross into shared libraries such as fmt.
  file(CONFIGURE OUTPUT ${map} CONTENT "{ global: ${exports}; _Zn[aw]*; _Zd[al]*; local: *; };")
  add_library(${name} MODULE ${ARGN} ${collscope_objects})
  target_link_libraries(${name} PRIVATE $<TARGET_NAME_IF_EXISTS:pugixml::pugixml> ${CMAKE_DL_LIBS} Threads::Threads)
  target_link_options(${name} PRIVATE LINKER:--as-needed LINKER:--version-script=${map})
  if(has_static_libstdcxx AND NOT COLLSCOPE_SANITIZERS)
    target_link_options(${name} PRIVATE -static-libstdc++)
  endif()
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX LINK_DEPENDS ${map})
  install(TARGETS ${name} LIBRARY DESTINATION lib)
endfunction()

# The part of backends/mpi that SimGrid's MPI shares with the real ones, compiled against `library`.
function(collscope_mpi_module name launcher library)
  set(mpi ${PROJECT_SOURCE_DIR}/backends/mpi)
  collscope_module(${name} STATIC "${mpi}/bootstrap;${mpi}/executors" USES shm ${library})
  target_compile_definitions(${name} PRIVATE COLLSCOPE_MPIRUN="${launcher}")
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

if(mpi_libraries)
  set(plain_runner ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/collscope-runner)
  file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  file(CREATE_LINK collscope-runner-${default_mpi} ${plain_runner} SYMBOLIC)
  install(FILES ${plain_runner} DESTINATION bin)
endif()
