cbar_test(cosim_bus SOURCES bus_test.cpp LINKS cbar::cosim cbar::tlm)

cbar_firmware(scenarios_firmware SOURCES scenarios.c)
set(paths CBAR_COSIM=$<TARGET_FILE:cbar-cosim> CBAR_SCENARIOS=${CMAKE_CURRENT_BINARY_DIR}/scenarios_firmware.elf
          CBAR_COSIM_EARLY_RELEASE=$<TARGET_FILE:cbar-cosim-early-release>
          CBAR_BUILD=${PROJECT_BINARY_DIR} CBAR_CMAKE=${CMAKE_COMMAND})
foreach(suite Demonstration Driver FaultyFirmware BadInput InstalledKit)
  add_test(NAME cosim.${suite} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/cosim_test.py ${suite})
  set_tests_properties(cosim.${suite} PROPERTIES ENVIRONMENT "${paths}" TIMEOUT 600)
endforeach()
