pkg_check_modules(Unicorn QUIET IMPORTED_TARGET unicorn>=2.0)
cbar_require("${Unicorn_FOUND}" "Unicorn 2.0 or later" libunicorn-dev)
pkg_check_modules(Libelf QUIET IMPORTED_TARGET libelf)
cbar_require("${Libelf_FOUND}" "libelf" libelf-dev)
pkg_check_modules(Libdw QUIET IMPORTED_TARGET libdw)
cbar_require("${Libdw_FOUND}" "libdw" libdw-dev)
include(CbarFirmware)

# The bus and its targets.
cbar_library(cosim SOURCES bus.cpp command_guard.cpp device.cpp dispatcher_registers.cpp job_watchdog.cpp memory.cpp
                           system_devices.cpp
             LINKS cbar::gpu cbar::reference cbar::registers PRIVATE_LINKS cbar::files fmt::fmt)

cbar_firmware(demo_firmware SOURCES firmware/demo/demo.c)
set(firmware ${CMAKE_CURRENT_BINARY_DIR}/demo_firmware.elf)
set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/firmware/demo/kernels.ptx)
set_source_files_properties(demo.cpp PROPERTIES OBJECT_DEPENDS "${firmware};${kernels}"
  COMPILE_DEFINITIONS "CBAR_DEMO_FIRMWARE=\"${firmware}\";CBAR_DEMO_KERNELS=\"${kernels}\"")

# These run once, and optimizing them takes long.
set_source_files_properties(debug_info.cpp device_status.cpp gdb_server.cpp main.cpp options.cpp report.cpp
                            PROPERTIES COMPILE_OPTIONS -O0)

# Unicorn contains GPL code, so this library is not installed.
cbar_library(cosim_processor SOURCES csrs.cpp hart.cpp instruction.cpp processor.cpp semihosting.cpp tohost.cpp
                                     debug_info.cpp firmware_image.cpp gdb_connection.cpp gdb_server.cpp stop_points.cpp
             LINKS cbar::cosim PRIVATE_LINKS cbar::files fmt::fmt PkgConfig::Libdw PkgConfig::Libelf PkgConfig::Unicorn)

# A test links it with other RTL.
add_library(cbar_cosim_program OBJECT
            demo.cpp device_status.cpp logs.cpp main.cpp monitor.cpp options.cpp platform.cpp report.cpp)
add_dependencies(cbar_cosim_program demo_firmware)
target_link_libraries(cbar_cosim_program PUBLIC cbar::cosim_processor cbar::report fmt::fmt)
cbar_warnings(cbar_cosim_program)

add_executable(cbar-cosim)
target_link_libraries(cbar-cosim PRIVATE cbar_cosim_program cbar::rtl)

install(DIRECTORY firmware/ DESTINATION ${CMAKE_INSTALL_DATADIR}/cbar/firmware COMPONENT firmware)
install(FILES ${PROJECT_SOURCE_DIR}/scripts/cmake/CbarFirmware.cmake
        DESTINATION ${CMAKE_INSTALL_DATADIR}/cbar/firmware COMPONENT firmware)

# The registers for other tools.
set(exports ${PROJECT_BINARY_DIR}/registers/cbar.svd ${PROJECT_BINARY_DIR}/registers/cbar_registers.xml)
file(GLOB descriptions ${PROJECT_SOURCE_DIR}/sc_models/registers/description/* ${PROJECT_SOURCE_DIR}/scripts/registers/*.py)
add_custom_command(OUTPUT ${exports} DEPENDS ${descriptions} COMMENT "Exporting the registers"
                   COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/scripts/generate-registers
                           --export ${PROJECT_BINARY_DIR}/registers)
add_custom_target(register_exports ALL DEPENDS ${exports})
add_dependencies(cbar-cosim register_exports)
install(FILES ${exports} DESTINATION ${CMAKE_INSTALL_DATADIR}/cbar/registers COMPONENT firmware)
