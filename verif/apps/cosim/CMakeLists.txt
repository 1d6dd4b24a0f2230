cbar_test(cosim_bus SOURCES bus_test.cpp LINKS cbar::cosim cbar::tlm)

enable_language(C)
cbar_test(driver SOURCES driver_test.cpp ${CBAR_FIRMWARE_KIT}/cbar_control.c ${CBAR_FIRMWARE_KIT}/cbar_status.c
          LINKS cbar::engines cbar::rtl cbar::tlm)
target_compile_definitions(driver_test PRIVATE CBAR_OWN_BUS CBAR_BARRIER_BASE=0)

cbar_firmware(scenarios_firmware SOURCES control.c handlers.c machine.c random.c scenario.c scenario.h scenarios.c)
set(paths CBAR=$<TARGET_FILE:cbar>
          CBAR_COSIM=$<TARGET_FILE:cbar-cosim> CBAR_SCENARIOS=${CMAKE_CURRENT_BINARY_DIR}/scenarios_firmware.elf
          CBAR_COSIM_EARLY_RELEASE=$<TARGET_FILE:cbar-cosim-early-release>
          CBAR_BUILD=${PROJECT_BINARY_DIR} CBAR_CMAKE=${CMAKE_COMMAND})
foreach(suite control_test.Control control_test.JobWatchdog
              cosim_test.Demonstration cosim_test.Driver cosim_test.FaultyFirmware cosim_test.BadInput
              cosim_test.ReleasedFirmware gdb_test.Gdb kit_test.Kit machine_test.Machine outputs_test.Outputs
              random_test.RandomFirmware waves_test.Waves)
  cmake_path(GET suite EXTENSION class)
  add_test(NAME cosim${class} COMMAND Python3::Interpreter -B -m unittest ${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(cosim${class} PROPERTIES ENVIRONMENT "${paths}" TIMEOUT 600)
endforeach()
