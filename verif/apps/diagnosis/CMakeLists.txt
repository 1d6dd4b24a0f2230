cbar_program_test(diagnosis)
cbar_program_test(misuse)
