include(CMakePackageConfigHelpers)

install(TARGETS collscope RUNTIME DESTINATION bin)
install(TARGETS collscope-ucx-meter collscope-preload collscope-nccl-tuner LIBRARY DESTINATION lib)
install(TARGETS collscope_library EXPORT collscope LIBRARY DESTINATION lib)
install(DIRECTORY include/collscope DESTINATION include)
install(DIRECTORY configs DESTINATION share/collscope)
install(DIRECTORY plot/collscope DESTINATION share/collscope/python PATTERN __pycache__ EXCLUDE)

install(EXPORT collscope NAMESPACE collscope:: FILE collscope-config.cmake
        DESTINATION lib/cmake/collscope)
write_basic_package_version_file(collscope-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/collscope-config-version.cmake DESTINATION lib/cmake/collscope)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/collscope)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/plot ${PROJECT_BINARY_DIR}/share/collscope/python SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/configs ${PROJECT_BINARY_DIR}/share/collscope/configs SYMBOLIC)
