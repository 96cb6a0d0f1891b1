# Programs and libraries have the same RUNPATH in the build tree as in an installation. Otherwise
# CMake would pad it with colons, to rewrite it when installing, and the loader takes each empty
# entry for the current directory.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# CMake leaves directories of the source and build trees out of that RUNPATH, so a library that the
# user has put there needs a flag of its own. This appends the flags to the list `libraries`.
function(add_runpath_flags libraries)
  set(flags)
  foreach(library ${${libraries}})
    cmake_path(IS_PREFIX CMAKE_SOURCE_DIR ${library} is_in_source_tree)
    cmake_path(IS_PREFIX CMAKE_BINARY_DIR ${library} is_in_build_tree)
    if(is_in_source_tree OR is_in_build_tree)
      cmake_path(GET library PARENT_PATH directory)
      list(APPEND flags -Wl,-rpath,${directory})
    endif()
  endforeach()
  set(${libraries} ${${libraries}} ${flags} PARENT_SCOPE)
endfunction()
