include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/viewfold)
install(TARGETS viewfold viewfold_io EXPORT viewfoldTargets)
install(DIRECTORY include/viewfold TYPE INCLUDE)
install(EXPORT viewfoldTargets NAMESPACE viewfold:: DESTINATION ${package_dir})
write_basic_package_version_file(viewfoldConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/viewfoldConfig.cmake cmake/dependencies.cmake
  ${PROJECT_BINARY_DIR}/viewfoldConfigVersion.cmake DESTINATION ${package_dir})
if(VIEWFOLD_CLI)
  install(TARGETS viewfold_cli)
endif()
