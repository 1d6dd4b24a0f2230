cbar_library(engines SOURCES engines.cpp
             APART lockstep.cpp  # It links without the RTL.
             LINKS cbar::ports PRIVATE_LINKS cbar::barrier cbar::scoreboard cbar::tlm cbar::waves)
