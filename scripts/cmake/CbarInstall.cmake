# What `cmake --install` and the Debian package hold. docs/installing.md lists it.
include(CMakePackageConfigHelpers)

set(data ${CMAKE_INSTALL_DATADIR}/cbar)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/cbar)

set(models missing_sc_main ports reference registers tlm interconnect barrier pins ptx gpu)
if(CBAR_TOOLS)
  list(APPEND models files rtl_support rtl scoreboard waves engines stimulus trace coverage twins dpi)
endif()
list(TRANSFORM models PREPEND cbar_)
install(TARGETS ${models} EXPORT cbarTargets)
add_custom_target(libraries DEPENDS ${models})
set(headers ${CMAKE_INSTALL_INCLUDEDIR}/cbar)
install(DIRECTORY sc_models ${PROJECT_BINARY_DIR}/tb/harness/aliases/ DESTINATION ${headers} FILES_MATCHING PATTERN *.h)
install(DIRECTORY tb/harness/gpu tb/harness/ptx DESTINATION ${headers}/tb/harness FILES_MATCHING PATTERN *.h)
install(EXPORT cbarTargets NAMESPACE cbar:: DESTINATION ${package})
configure_package_config_file(scripts/cmake/cbarConfig.cmake.in cbarConfig.cmake INSTALL_DESTINATION ${package}
                              PATH_VARS data)
write_basic_package_version_file(cbarConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/cbarConfig.cmake ${PROJECT_BINARY_DIR}/cbarConfigVersion.cmake
              scripts/cmake/CbarModelDependencies.cmake DESTINATION ${package})

install(DIRECTORY rtl examples DESTINATION ${data} USE_SOURCE_PERMISSIONS)
install(FILES cbar.core DESTINATION ${data})
install(FILES tb/harness/include/cbar.cuh TYPE INCLUDE)
install(DIRECTORY waves DESTINATION ${data} FILES_MATCHING PATTERN gtkwaverc PATTERN *.txt)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

if(CBAR_TOOLS)
  install(TARGETS cbar cbar-cosim)
  install(DIRECTORY tb/env DESTINATION ${headers}/tb FILES_MATCHING PATTERN *.h)
  install(DIRECTORY tb/env/dpi DESTINATION ${data} FILES_MATCHING REGEX "\\.(sv|svh|f)$")
  foreach(preset default h100 fermi quad compact small)
    set(file ${PROJECT_BINARY_DIR}/presets/${preset}.toml)
    add_custom_command(OUTPUT ${file} COMMAND ${CMAKE_COMMAND} -E make_directory presets
                       COMMAND cbar config ${preset} > ${file} DEPENDS cbar COMMENT "Writing the preset ${preset}")
    list(APPEND presets ${file})
  endforeach()
  add_custom_target(presets ALL DEPENDS ${presets})
  install(FILES ${presets} DESTINATION ${data}/presets)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The cbar maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "libsystemc-dev, libfmt-dev, zlib1g-dev, liblz4-dev, libicu-dev, pkg-config, gtkwave")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gcc-riscv64-unknown-elf, verilator")
include(CPack)
