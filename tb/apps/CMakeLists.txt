# The programs.
add_subdirectory(support)
add_subdirectory(input)
add_subdirectory(diagnosis)
add_subdirectory(report)
add_subdirectory(cli)
add_subdirectory(regress)
add_subdirectory(cosim)
