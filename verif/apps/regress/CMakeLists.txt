cbar_test(shrink SOURCES shrink_test.cpp LINKS cbar::regress)

add_executable(broken_cbar broken_cbar.cpp)
set_target_properties(broken_cbar PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(broken_cbar PRIVATE cbar::regress_commands cbar::engines cbar::scoreboard cbar::tlm cbar::waves)
cbar_warnings(broken_cbar)
cbar_program_test(regress broken_cbar)

# A few seeds in lockstep against the assembled top, for the default sizes and for others.
function(cbar_seeds_test name program seeds)
  add_test(NAME seeds.${name} COMMAND ${program} regress --seeds ${seeds} --jobs 1 --out seeds-${name})
  set_tests_properties(seeds.${name} PROPERTIES TIMEOUT 600)
endfunction()

function(cbar_sizes_test name)
  cbar_rtl_variant(rtl_${name} ONLY_TOP QUICK ${ARGN})
  cbar_program(cbar-${name} cbar::rtl_${name})
  set_target_properties(cbar-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  cbar_seeds_test(${name} cbar-${name} 5)
endfunction()

cbar_seeds_test(default cbar 20)
cbar_sizes_test(minimal LANES 8 WARPS 2 SLOTS 2 BLOCK_WARPS 2 TOP_SMS 1)
set_target_properties(cbar_rtl_minimal PROPERTIES EXPORT_COMPILE_COMMANDS ON)  # So that clang-tidy can read flat_top.cpp.
cbar_sizes_test(odd LANES 16 WARPS 13 SLOTS 5 BLOCK_WARPS 7 TOP_SMS 3)
cbar_sizes_test(wide LANES 64 WARPS 8 SLOTS 4 BLOCK_WARPS 8 TOP_SMS 2)

# For scripts/signoff.
function(cbar_signoff_top name)
  cbar_rtl_variant(rtl_${name} ONLY_TOP SHELLS TOP_SMS 16 ${ARGN})
  cbar_program(cbar-${name} cbar::rtl_${name})
  set_target_properties(cbar-${name} PROPERTIES EXCLUDE_FROM_ALL ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

cbar_signoff_top(long-links UP_STAGES 0123456701234321 DOWN_STAGES 7310420165032101)
cbar_signoff_top(least-queues QUEUE_DEPTH 2 SYNC_MASKS 4 WITHOUT input_queues PARITY ON UP_STAGES 10210 DOWN_STAGES 2011)
cbar_signoff_top(no-options WITHOUT mbarriers warp_sync groups contexts snapshots UP_STAGES 1201 DOWN_STAGES 110)
