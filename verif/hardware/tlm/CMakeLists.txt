cbar_test(tlm SOURCES tlm_barrier_test.cpp tlm_platform_test.cpp LINKS cbar::tlm)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/tlm_platform tlm_platform)
