cbar_test(stimulus SOURCES stimulus_test.cpp LINKS cbar::stimulus cbar::tlm)
