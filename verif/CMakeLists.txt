# One folder of tests for each part.
add_subdirectory(gpu)
