# A room is one directory with one job, built as one target from all its sources.
#
#   collscope_room(NAME KIND DIRECTORY [USES rooms and libraries...])
function(collscope_room name kind directory)
  cmake_parse_arguments(room "" "" USES ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${directory}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main(\\.cpp$|/[^/]*$)")
  add_library(${name} ${kind} ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PUBLIC fmt::fmt ${room_USES})
endfunction()
