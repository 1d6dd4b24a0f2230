cbar_test(barrier SOURCES latency_test.cpp modules_test.cpp LINKS port_bench cbar::barrier cbar::engines cbar::rtl)
