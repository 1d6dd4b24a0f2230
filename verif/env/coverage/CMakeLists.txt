cbar_test(coverage SOURCES coverage_test.cpp LINKS cbar::coverage cbar::barrier cbar::trace)

# For scripts/coverage.
function(cbar_counting_program name)
  cbar_rtl_variant(rtl_${name} ONLY_TOP SHELLS FULL_TOP COVERAGE ${ARGN})
  cbar_program(cbar-${name} cbar::rtl_${name})
  set_target_properties(cbar-${name} PROPERTIES EXCLUDE_FROM_ALL ON
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

cbar_counting_program(lines)
cbar_counting_program(toggles TOGGLES QUICK)
