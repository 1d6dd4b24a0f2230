# The barrier hardware, then the harness that runs kernels on it.
add_subdirectory(ports)
add_subdirectory(reference)
add_subdirectory(tlm)
add_subdirectory(interconnect)
add_subdirectory(barrier)
add_subdirectory(registers)
add_subdirectory(ptx)
add_subdirectory(gpu)
