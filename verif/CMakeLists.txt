# One folder of tests for each part.
add_subdirectory(gpu)
add_subdirectory(cli)
add_subdirectory(diagnosis)
add_subdirectory(examples)
add_subdirectory(formats)
add_subdirectory(input)
add_subdirectory(report)
