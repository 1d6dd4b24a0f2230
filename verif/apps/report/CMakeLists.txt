cbar_program_test(report)
cbar_program_test(wave_queries)
