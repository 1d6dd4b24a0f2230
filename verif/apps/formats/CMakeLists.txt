cbar_program_test(formats)
