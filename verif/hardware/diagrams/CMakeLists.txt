cbar_program_test(diagrams)
