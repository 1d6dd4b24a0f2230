# Tests of tb/env.
add_subdirectory(coverage)
add_subdirectory(dpi)
add_subdirectory(engines)
add_subdirectory(scoreboard)
add_subdirectory(stimulus)
add_subdirectory(trace)
add_subdirectory(twins)
add_subdirectory(waves)
