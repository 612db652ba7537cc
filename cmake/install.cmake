# Everything installed finds the rest by relative paths, so the prefix may be moved.

include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)

file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(ferrule_tool PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
install(TARGETS ferrule_tool)
install(TARGETS ferrule ferrule_static EXPORT ferrule)
if(TARGET ferrule_mpi)
  install(TARGETS ferrule_mpi LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}" COMPONENT mpi)
endif()
install(DIRECTORY include/ferrule TYPE INCLUDE)
install(FILES LICENSE TYPE DOC RENAME copyright)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/ferrule")
write_basic_package_version_file(package/ferrule-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(EXPORT ferrule NAMESPACE ferrule:: FILE ferrule-targets.cmake
        DESTINATION "${package_folder}")
install(FILES cmake/ferrule-config.cmake "${PROJECT_BINARY_DIR}/package/ferrule-config-version.cmake"
        DESTINATION "${package_folder}")

set(pc_folder "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
file(RELATIVE_PATH pc_to_prefix "${pc_folder}" "${CMAKE_INSTALL_PREFIX}")
string(REGEX REPLACE "/$" "" pc_to_prefix "${pc_to_prefix}")
file(RELATIVE_PATH prefix_to_lib "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(RELATIVE_PATH prefix_to_include "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/ferrule.pc.in package/ferrule.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/package/ferrule.pc"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
