cbar_test(waves SOURCES waves_test.cpp LINKS port_bench cbar::barrier cbar::engines cbar::waves)
if(CBAR_RTL_TRACE)
  cbar_program_test(internals)
endif()
