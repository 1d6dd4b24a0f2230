# Tests, laid out like what they test, and then the checks of the whole.
add_subdirectory(hardware)
add_subdirectory(env)
add_subdirectory(harness)
add_subdirectory(apps)
add_subdirectory(fuzz)
add_subdirectory(mutation)
add_subdirectory(silicon)
add_subdirectory(testplan)
