cbar_test(dpi SOURCES dpi_test.cpp LINKS cbar::barrier cbar::dpi cbar::stimulus)

cbar_program_test(monitor cbar_dpi)
set_property(TEST monitor.program APPEND PROPERTY ENVIRONMENT
             PYTHONPATH=${PROJECT_SOURCE_DIR}/verif/apps/cli:${PROJECT_SOURCE_DIR}/verif/hardware/rtl)
