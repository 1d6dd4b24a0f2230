# Tests of tb/harness.
add_subdirectory(gpu)
add_subdirectory(ptx)
add_subdirectory(races)
add_subdirectory(runtime)
add_subdirectory(timing)
