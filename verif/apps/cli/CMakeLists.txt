cbar_program_test(cli)
