cbar_test(engines SOURCES lockstep_test.cpp LINKS port_bench cbar::barrier cbar::engines)
