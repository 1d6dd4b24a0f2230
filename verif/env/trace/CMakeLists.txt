cbar_test(trace SOURCES trace_test.cpp LINKS cbar::trace cbar::barrier cbar::scoreboard cbar::tlm)
cbar_program_test(recorded_kernel)

# Every file in verif/hardware/traces is a directed test.
file(GLOB traces CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/verif/hardware/traces/*.trace)
foreach(trace IN LISTS traces)
  get_filename_component(name ${trace} NAME_WE)
  add_test(NAME traces.${name} COMMAND cbar replay ${trace})
endforeach()
