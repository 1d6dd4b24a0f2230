# Tests of rtl and sc_models.
add_subdirectory(rules)
add_subdirectory(reference)
add_subdirectory(barrier)
add_subdirectory(registers)
add_subdirectory(tlm)
add_subdirectory(rtl)
add_subdirectory(diagrams)
