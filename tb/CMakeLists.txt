# The testbenches and the programs.
add_subdirectory(rtl)
add_subdirectory(scoreboard)
add_subdirectory(input)
add_subdirectory(waves)
add_subdirectory(engines)
add_subdirectory(cli)
add_subdirectory(stimulus)
add_subdirectory(trace)
