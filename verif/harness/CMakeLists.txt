# Tests of tb/harness.
add_subdirectory(gpu)
add_subdirectory(ptx)
