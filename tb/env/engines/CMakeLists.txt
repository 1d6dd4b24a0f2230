cbar_library(engines SOURCES engines.cpp lockstep.cpp LINKS cbar::ports
             PRIVATE_LINKS cbar::barrier cbar::scoreboard cbar::tlm cbar::waves)
