cbar_program_test(exec)
cbar_program_test(recordings)

# It is reported as skipped where there is no nvcc.
cbar_program_test(nvcc)
set_tests_properties(nvcc.program PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped")
