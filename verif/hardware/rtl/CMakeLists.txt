include(CbarRtl)

cbar_test(rtl SOURCES rtl_engine_test.cpp LINKS cbar::rtl)

# The real RTL with one line changed, so that a named barrier releases one arrival early.
set(early ${CMAKE_CURRENT_BINARY_DIR}/early_release)
file(GLOB real_rtl CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rtl/*)
add_custom_command(
  OUTPUT ${early}/cbar_named_barriers.sv
  COMMAND ${CMAKE_COMMAND} -DFROM=${PROJECT_SOURCE_DIR}/rtl -DTO=${early}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/release_early.cmake
  DEPENDS ${real_rtl} release_early.cmake
  VERBATIM)
cbar_rtl_variant(rtl_early_release DIR ${early} DEPENDS ${early}/cbar_named_barriers.sv QUICK)
cbar_program(cbar-early-release cbar::rtl_early_release)
add_executable(cbar-cosim-early-release)
target_link_libraries(cbar-cosim-early-release PRIVATE cbar_cosim_program cbar::rtl_early_release)
set_target_properties(cbar-early-release cbar-cosim-early-release
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

cbar_program_test(early_release cbar-early-release)

cbar_program_test(elaboration)
cbar_program_test(testbench)
