cbar_program_test(timing)
