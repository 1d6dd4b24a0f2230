cbar_program_test(sweep)
