collscope_module(patterns OBJECT patterns USES schedule)

# Every other source here is an algorithm, so a new one needs no entry.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^patterns/")
add_library(algorithms OBJECT ${sources})
target_link_libraries(algorithms PRIVATE patterns)
target_precompile_headers(algorithms REUSE_FROM precompiled)

# The presets join sources, to build and lint quickly. Algorithms all use the same names, so each
# goes into a namespace of its own, after the headers of all.
if(CMAKE_UNITY_BUILD)
  set(includes)
  foreach(source ${sources})
    file(STRINGS ${source} lines REGEX "^#include")
    list(APPEND includes ${lines})
  endforeach()
  list(REMOVE_DUPLICATES includes)
  list(JOIN includes "\n" includes)
  set_target_properties(algorithms PROPERTIES
    UNITY_BUILD_UNIQUE_ID ALGORITHM
    UNITY_BUILD_CODE_BEFORE_INCLUDE "${includes}\nnamespace ALGORITHM { using namespace ::collscope;"
    UNITY_BUILD_CODE_AFTER_INCLUDE "}")
endif()

# One shared library holds the registry, so that algorithms built elsewhere can join it.
set(collscope_objects $<TARGET_OBJECTS:support> $<TARGET_OBJECTS:model> $<TARGET_OBJECTS:schedule>
                      $<TARGET_OBJECTS:exchange> $<TARGET_OBJECTS:patterns> $<TARGET_OBJECTS:algorithms>)
set(collscope_objects ${collscope_objects} PARENT_SCOPE)
add_library(collscope_library SHARED ${collscope_objects})
set_target_properties(collscope_library PROPERTIES OUTPUT_NAME collscope EXPORT_NAME collscope)
target_compile_features(collscope_library PUBLIC cxx_std_20)
target_include_directories(collscope_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                    $<INSTALL_INTERFACE:include>)
target_link_libraries(collscope_library PRIVATE fmt::fmt ${CMAKE_DL_LIBS}
                      $<TARGET_NAME_IF_EXISTS:pugixml::pugixml>)
