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

# cbar with other options, at small sizes. The tests run the first, and scripts/regress-options runs them all.
function(cbar_option_build name)
  cbar_rtl_variant(rtl_${name} LANES 8 WARPS 12 SLOTS 5 BLOCK_WARPS 6 TOP_SMS 3 ONLY_TOP QUICK ${ARGN})
  cbar_program(cbar-${name} cbar::rtl_${name})
  set_target_properties(cbar-${name} PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF
                                                RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/options)
  add_dependencies(option_builds cbar-${name})
endfunction()

add_custom_target(option_builds)
set(features mbarriers warp_sync groups contexts snapshots)
cbar_option_build(small WITHOUT ${features} input_queues QUEUE_DEPTH 2 UP_STAGES 301 DOWN_STAGES 021)
cbar_option_build(compact WITHOUT input_queues QUEUE_DEPTH 2 SYNC_MASKS 4)
cbar_option_build(staged SYNC_MASKS 3 PARITY ON UP_STAGES 1f0 DOWN_STAGES 402)
foreach(feature IN LISTS features)
  cbar_option_build(no_${feature} WITHOUT ${feature})
endforeach()
set_target_properties(cbar-small PROPERTIES EXCLUDE_FROM_ALL OFF)
cbar_program_test(small_preset cbar-small)

cbar_test(options SOURCES options_test.cpp LINKS port_bench cbar::engines cbar::scoreboard cbar::stimulus cbar::rtl)

# The model's inputs and outputs as a file, for simulators that cannot link it.
add_executable(cbar-vectors write_vectors.cpp)
target_link_libraries(cbar-vectors PRIVATE cbar::barrier cbar::stimulus cbar::trace fmt::fmt)
set_target_properties(cbar-vectors PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
cbar_warnings(cbar-vectors)
cbar_program_test(extended_ports cbar-vectors)
