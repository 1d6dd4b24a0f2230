cbar_test(engines SOURCES lockstep_test.cpp LINKS port_bench cbar::barrier cbar::engines)
cbar_test(sockets SOURCES tlm_engines_test.cpp LINKS cbar::engines cbar::rtl cbar::tlm)
