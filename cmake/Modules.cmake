# A module has one job, and is built as one target from all sources of its directories. A file or
# folder called main, and a back end's backend.cpp, are targets of their own.
#
#   collscope_module(NAME KIND DIRECTORIES [USES targets...] [OWN_FLAGS])
#
# Libraries share one precompiled header. OWN_FLAGS is for a target whose flags do not fit it.
# Clang refuses one from another optimisation level or sanitizer, so it gets one only for the lint.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT CMAKE_BUILD_TYPE STREQUAL None)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()
set(precompiled ${PROJECT_BINARY_DIR}/precompiled.cpp)
file(CONFIGURE OUTPUT ${precompiled} CONTENT "")
add_library(precompiled OBJECT ${precompiled})
target_link_libraries(precompiled PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
target_precompile_headers(precompiled PRIVATE <algorithm> <chrono> <cmath> <filesystem> <functional>
                          <map> <memory> <set> <span> <fmt/format.h> <fmt/ranges.h> <nlohmann/json.hpp>)

function(collscope_module name kind directories)
  cmake_parse_arguments(module OWN_FLAGS "" USES ${ARGN})
  list(TRANSFORM directories APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${directories})
  list(FILTER sources EXCLUDE REGEX "/main(\\.cpp$|/)|^(\\./)?backend\\.cpp$")
  add_library(${name} ${kind} ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src
                             ${PROJECT_SOURCE_DIR}/backends)
  target_link_libraries(${name} PUBLIC fmt::fmt ${module_USES})
  if(NOT module_OWN_FLAGS)
    target_precompile_headers(${name} REUSE_FROM precompiled)
    target_link_libraries(${name} PRIVATE nlohmann_json::nlohmann_json)
  endif()
endfunction()
