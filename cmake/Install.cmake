include(CMakePackageConfigHelpers)

install(TARGETS collscope RUNTIME DESTINATION bin)
install(TARGETS collscope-preload collscope-nccl-tuner LIBRARY DESTINATION lib)
install(TARGETS collscope_library EXPORT collscope LIBRARY DESTINATION lib)
install(DIRECTORY include/collscope DESTINATION include)
install(DIRECTORY configs DESTINATION share/collscope)
install(DIRECTORY plot/collscope DESTINATION share/collscope/python PATTERN __pycache__ EXCLUDE)

# `record` and `exec` put this folder on Python's path. PyTorch imports what its entry point names.
# The metadata is an egg-info, since a wheel leaves out every dist-info but its own.
set(plugin ${PROJECT_BINARY_DIR}/share/collscope/torch)
file(CONFIGURE OUTPUT ${plugin}/collscope_torch.egg-info/PKG-INFO
     CONTENT "Metadata-Version: 2.1\nName: collscope-torch\nVersion: ${PROJECT_VERSION}\n")
file(CONFIGURE OUTPUT ${plugin}/collscope_torch.egg-info/entry_points.txt
     CONTENT "[torch.backends]\ncollscope = collscope_torch_plugin:replace_gloo\n")
configure_file(plot/collscope_torch_plugin.py ${plugin} COPYONLY)
install(DIRECTORY ${plugin} DESTINATION share/collscope PATTERN __pycache__ EXCLUDE)

set(completion configs/completion/collscope)
install(FILES ${completion}.bash DESTINATION share/bash-completion/completions RENAME collscope)
install(FILES ${completion}.zsh DESTINATION share/zsh/site-functions RENAME _collscope)
install(FILES ${completion}.fish DESTINATION share/fish/vendor_completions.d)
install(FILES README.md CONTRIBUTING.md CHANGELOG.md LICENSE CITATION.cff DESTINATION share/doc/collscope)
install(DIRECTORY docs DESTINATION share/doc/collscope)

install(EXPORT collscope NAMESPACE collscope:: FILE collscope-config.cmake
        DESTINATION lib/cmake/collscope)
write_basic_package_version_file(collscope-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/collscope-config-version.cmake DESTINATION lib/cmake/collscope)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME collscope-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_SOURCE_GENERATOR "")
include(CPack)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/collscope)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/plot ${PROJECT_BINARY_DIR}/share/collscope/python SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/configs ${PROJECT_BINARY_DIR}/share/collscope/configs SYMBOLIC)
