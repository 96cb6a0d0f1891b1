set(json nlohmann_json::nlohmann_json)

# These three are linked into collscope_library, with the algorithms.
collscope_room(core OBJECT core)
collscope_room(schedule OBJECT schedule USES core)
collscope_room(exchange OBJECT exchange USES schedule)
if(pugixml_FOUND)
  target_link_libraries(exchange PRIVATE pugixml::pugixml)
  target_compile_definitions(exchange PRIVATE COLLSCOPE_HAS_PUGIXML)
endif()

string(TOUPPER ${CMAKE_BUILD_TYPE} build_type)
string(STRIP "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}" flags)
list(JOIN mpi_libraries ", " libraries)
add_custom_target(refresh_build_info
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
          "-DCOMPILER=${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}" "-DFLAGS=${flags}"
          "-DLIBRARIES=${libraries}" "-DWITH=${built_with}" "-DWITHOUT=${built_without}"
          -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/build_info.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/BuildInfo.cmake
  BYPRODUCTS build_info.cpp VERBATIM)
add_library(build_info STATIC ${CMAKE_CURRENT_BINARY_DIR}/build_info.cpp)
target_include_directories(build_info PRIVATE .)

collscope_room(stats STATIC stats)
collscope_room(host STATIC host USES collscope_library)
if(hwloc_FOUND)
  target_link_libraries(host PRIVATE PkgConfig::hwloc)
  target_compile_definitions(host PRIVATE COLLSCOPE_HAS_HWLOC)
endif()
collscope_room(measure STATIC measure USES collscope_library stats)
collscope_room(results STATIC results USES collscope_library stats build_info ${json} Threads::Threads)
collscope_room(experiment STATIC experiment USES results host spdlog::spdlog)
collscope_room(importers STATIC importers USES results host)
if(libarchive_FOUND)
  target_link_libraries(importers PRIVATE PkgConfig::libarchive)
  target_compile_definitions(importers PRIVATE COLLSCOPE_HAS_LIBARCHIVE)
endif()
collscope_room(analysis STATIC analysis USES results)
collscope_room(topology STATIC topology USES collscope_library)
collscope_room(rules STATIC rules USES collscope_library ${json})
collscope_room(workload STATIC workload USES collscope_library ${json})
collscope_room(traces STATIC traces USES workload experiment)
if(ZLIB_FOUND)
  target_link_libraries(traces PRIVATE ZLIB::ZLIB)
  target_compile_definitions(traces PRIVATE COLLSCOPE_HAS_ZLIB)
endif()
collscope_room(replay STATIC replay USES experiment rules workload)
collscope_room(tune STATIC tune USES experiment rules workload)
collscope_room(collscope-nccl-tuner MODULE nccl_tuner)
# Every process that an application starts loads this one, so it needs only the C library.
collscope_room(collscope-preload MODULE preload)
target_compile_options(collscope-preload PRIVATE -fno-exceptions -fno-threadsafe-statics)
target_link_options(collscope-preload PRIVATE LINKER:--as-needed)
set_target_properties(collscope-preload PROPERTIES UNSANITIZED ON CXX_VISIBILITY_PRESET hidden)
collscope_room(cli STATIC cli USES tune replay traces importers analysis topology Threads::Threads)
collscope_room(runner STATIC runner USES replay measure cpu_backend)

file(GLOB command_line CONFIGURE_DEPENDS cli/main/*.cpp)
add_executable(collscope ${command_line})
target_link_libraries(collscope PRIVATE cli CLI11::CLI11)
add_library(runner_main OBJECT runner/main.cpp)
target_link_libraries(runner_main PRIVATE runner CLI11::CLI11)

if(has_fuzzer)
  foreach(target core exchange results experiment importers topology rules workload traces)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
endif()

# Nothing in these is timed, and they build in half the time.
foreach(target results rules workload traces replay exchange tune importers analysis experiment cli collscope runner_main)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1 -fno-inline-functions>)
endforeach()
