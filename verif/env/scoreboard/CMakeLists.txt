cbar_test(scoreboard SOURCES scoreboard_test.cpp
          LINKS port_bench cbar::barrier cbar::scoreboard cbar::stimulus cbar::tlm)
