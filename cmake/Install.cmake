include(CMakePackageConfigHelpers)

set(tfdsl_config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tfdsl)

install(DIRECTORY include/tfdsl TYPE INCLUDE)
install(FILES tools/gdb_printers.py DESTINATION ${CMAKE_INSTALL_DATADIR}/tfdsl)
install(FILES LICENSE README.md CONTRIBUTING.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(TARGETS tfdsl EXPORT tfdslTargets)
install(EXPORT tfdslTargets NAMESPACE tfdsl:: DESTINATION ${tfdsl_config_dir})
foreach(component IN LISTS tfdsl_components)
  install(TARGETS tfdsl_${component} EXPORT tfdsl_${component}_targets)
  install(EXPORT tfdsl_${component}_targets NAMESPACE tfdsl:: DESTINATION ${tfdsl_config_dir})
endforeach()

# The library is installed if it has been built. Otherwise a project that links it builds its sources.
install(TARGETS tfdsl_kernels EXPORT tfdsl_kernels_targets OPTIONAL)
install(EXPORT tfdsl_kernels_targets NAMESPACE tfdsl:: DESTINATION ${tfdsl_config_dir})
install(DIRECTORY src DESTINATION ${CMAKE_INSTALL_DATADIR}/tfdsl)

# So is the importer.
if(TARGET tfdsl_import)
  install(TARGETS tfdsl_import OPTIONAL)
  install(DIRECTORY tools/import DESTINATION ${CMAKE_INSTALL_DATADIR}/tfdsl)
endif()

configure_package_config_file(cmake/tfdslConfig.cmake.in tfdslConfig.cmake
  INSTALL_DESTINATION ${tfdsl_config_dir} PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_DATADIR)
write_basic_package_version_file(tfdslConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/tfdslConfig.cmake ${PROJECT_BINARY_DIR}/tfdslConfigVersion.cmake
  cmake/IoDependencies.cmake cmake/TextAudioDependencies.cmake cmake/CudaDependencies.cmake cmake/MpiDependencies.cmake
  cmake/Native.cmake cmake/Kernels.cmake cmake/Localize.cmake cmake/Rename.cmake cmake/Importer.cmake
  DESTINATION ${tfdsl_config_dir})

# pkg-config's files find the headers from their own place, so that the prefix can move.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(tfdsl_fetched)
  set(pc_flags "-isystem \${includedir}/tfdsl-dependencies")
endif()
if(NOT Eigen3 IN_LIST tfdsl_fetched)
  set(pc_requires "eigen3 >= 3.4")
endif()
if(fmt IN_LIST tfdsl_fetched)
  string(APPEND pc_flags " -DFMT_HEADER_ONLY")
else()
  string(APPEND pc_requires " fmt >= 9")
endif()
foreach(module IN ITEMS tfdsl tfdsl-io tfdsl-text tfdsl-audio)
  configure_file(cmake/${module}.pc.in ${module}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${module}.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)
endforeach()

# The library's own appear when it is built.
file(RELATIVE_PATH pc_to_library ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR})
set(modules tfdsl-kernels)
foreach(component IN ITEMS io text audio)
  if(component IN_LIST tfdsl_components)
    list(APPEND modules tfdsl-kernels-${component})
  endif()
endforeach()
foreach(module IN LISTS modules)
  configure_file(cmake/${module}.pc.in ${module}.pc.pending @ONLY)
  add_custom_command(TARGET tfdsl_kernels POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E copy ${module}.pc.pending ${module}.pc)
  install(FILES ${PROJECT_BINARY_DIR}/${module}.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig OPTIONAL)
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Packages.cmake)
endif()
