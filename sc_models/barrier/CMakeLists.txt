cbar_library(barrier SOURCES unit.cpp unit_steps.cpp
             APART fabric.cpp model_engine.cpp  # These need SystemC.
             LINKS cbar::ports cbar::interconnect PRIVATE_LINKS cbar::registers)
