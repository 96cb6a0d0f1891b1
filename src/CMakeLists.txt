set(json nlohmann_json::nlohmann_json)

# These four are linked into collscope_library, with the algorithms.
collscope_module(support OBJECT support)
target_link_libraries(support PRIVATE external::rapidjson)
collscope_module(model OBJECT model USES support)
collscope_module(schedule OBJECT schedule USES model)
collscope_module(exchange OBJECT formats/exchange USES schedule)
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

collscope_module(stats STATIC stats)
target_link_libraries(stats PRIVATE external::boost_math)
# As an object of its own, Boost's start-up code is linked only into the programs that call it.
set_source_files_properties(stats/student.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
collscope_module(host STATIC host USES collscope_library)
if(hwloc_FOUND)
  target_link_libraries(host PRIVATE PkgConfig::hwloc)
  target_compile_definitions(host PRIVATE COLLSCOPE_HAS_HWLOC)
endif()
collscope_module(measure STATIC measure USES collscope_library stats)
collscope_module(results STATIC results USES collscope_library stats build_info ${json} Threads::Threads)
collscope_module(config STATIC config USES host ${json} spdlog::spdlog)
target_link_libraries(config PRIVATE external::rapidjson)
collscope_module(site STATIC site USES config)
collscope_module(plan STATIC plan USES site results)
collscope_module(driver STATIC driver USES plan)
collscope_module(archives STATIC formats/archives USES collscope_library)
target_link_libraries(archives PRIVATE external::libarchive)
collscope_module(parsing STATIC formats/parsing USES collscope_library)
target_link_libraries(parsing PRIVATE external::libcsv)
collscope_module(importers STATIC formats/importers USES results host archives parsing)
collscope_module(analysis STATIC analysis USES results)
collscope_module(topology STATIC topology USES collscope_library)
if(yaml_cpp_FOUND)
  target_link_libraries(topology PRIVATE PkgConfig::yaml_cpp)
  target_compile_definitions(topology PRIVATE COLLSCOPE_HAS_YAML_CPP)
endif()
collscope_module(rules STATIC formats/rules USES collscope_library ${json})
collscope_module(workload STATIC workload USES collscope_library ${json})
collscope_module(traces STATIC formats/traces USES workload config archives parsing)
if(PROTOZERO_INCLUDE_DIR)
  target_include_directories(traces SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
  target_compile_definitions(traces PRIVATE COLLSCOPE_HAS_PROTOZERO)
endif()
collscope_module(replay STATIC replay USES site results rules workload)
collscope_module(tune STATIC tune USES driver rules workload)
collscope_module(collscope-nccl-tuner MODULE interpose/nccl_tuner)
# Every process that an application starts loads this one, so it needs only the C library.
collscope_module(collscope-preload MODULE interpose/shim OWN_FLAGS)
target_compile_options(collscope-preload PRIVATE -fno-exceptions -fno-threadsafe-statics)
target_link_options(collscope-preload PRIVATE LINKER:--as-needed)
set_target_properties(collscope-preload PROPERTIES UNSANITIZED ON CXX_VISIBILITY_PRESET hidden)
collscope_module(interpose STATIC interpose/launch USES host spdlog::spdlog)
collscope_module(cli STATIC cli USES interpose tune replay traces importers analysis topology Threads::Threads)
collscope_module(runner STATIC runner USES driver replay measure cpu_backend)

file(GLOB command_line CONFIGURE_DEPENDS cli/main/*.cpp)
add_executable(collscope ${command_line})
target_link_libraries(collscope PRIVATE cli CLI11::CLI11)
add_library(runner_main OBJECT runner/main.cpp)
target_link_libraries(runner_main PRIVATE runner CLI11::CLI11)

if(has_fuzzer)
  foreach(target support model exchange results config site plan archives parsing importers topology rules workload traces)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
endif()

# Nothing in these is timed, and they build in half the time.
foreach(target results rules workload traces replay exchange tune importers analysis config site plan driver
               interpose cli collscope runner_main)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1 -fno-inline-functions>)
endforeach()
