include(CMakePackageConfigHelpers)

set(tfdsl_config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tfdsl)

install(DIRECTORY include/tfdsl TYPE INCLUDE)
install(FILES tools/gdb_printers.py DESTINATION ${CMAKE_INSTALL_DATADIR}/tfdsl)
install(TARGETS ${tfdsl_targets} EXPORT tfdslTargets)
install(EXPORT tfdslTargets NAMESPACE tfdsl:: DESTINATION ${tfdsl_config_dir})
foreach(component IN ITEMS io cuda cudnn)
  if(TARGET tfdsl_${component})
    install(TARGETS tfdsl_${component} EXPORT tfdsl_${component}_targets)
    install(EXPORT tfdsl_${component}_targets NAMESPACE tfdsl:: DESTINATION ${tfdsl_config_dir})
  endif()
endforeach()

configure_package_config_file(cmake/tfdslConfig.cmake.in tfdslConfig.cmake
  INSTALL_DESTINATION ${tfdsl_config_dir})
write_basic_package_version_file(tfdslConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tfdslConfig.cmake ${PROJECT_BINARY_DIR}/tfdslConfigVersion.cmake
  cmake/IoDependencies.cmake cmake/CudaDependencies.cmake DESTINATION ${tfdsl_config_dir})
