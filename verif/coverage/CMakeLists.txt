cbar_test(coverage SOURCES coverage_test.cpp LINKS cbar::coverage cbar::barrier cbar::trace)

# For scripts/coverage.
cbar_rtl_variant(rtl_covered ONLY_TOP COVERAGE)
cbar_program(cbar-covered cbar::rtl_covered)
set_target_properties(cbar-covered PROPERTIES EXCLUDE_FROM_ALL ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
