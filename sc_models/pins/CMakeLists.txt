cbar_library(pins SOURCES duty_monitor.cpp interconnect_pins.cpp top_pins.cpp unit_pins.cpp
             APART model_cores.cpp  # It links without SystemC.
             LINKS cbar::reference PRIVATE_LINKS cbar::barrier fmt::fmt)
