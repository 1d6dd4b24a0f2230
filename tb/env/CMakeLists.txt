# What drives and checks the hardware at its ports.
add_subdirectory(files)
add_subdirectory(rtl)
add_subdirectory(scoreboard)
add_subdirectory(waves)
add_subdirectory(engines)
add_subdirectory(stimulus)
add_subdirectory(trace)
add_subdirectory(coverage)
