cbar_program_test(examples)
