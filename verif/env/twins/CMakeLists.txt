cbar_test(twins SOURCES twins_test.cpp LINKS cbar::scoreboard cbar::stimulus cbar::twins)
