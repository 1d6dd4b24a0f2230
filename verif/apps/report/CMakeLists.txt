cbar_program_test(report)
