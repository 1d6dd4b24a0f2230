cbar_program_test(examples)
cbar_program_test(manual)
cbar_program_test(tutorials)
set_property(TEST tutorials.program APPEND PROPERTY ENVIRONMENT CBAR_BUILD=${PROJECT_BINARY_DIR})
