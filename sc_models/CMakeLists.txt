# The barrier hardware.
add_subdirectory(ports)
add_subdirectory(reference)
add_subdirectory(tlm)
add_subdirectory(interconnect)
add_subdirectory(barrier)
add_subdirectory(registers)
add_subdirectory(pins)
