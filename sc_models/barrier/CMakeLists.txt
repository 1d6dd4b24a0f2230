cbar_library(barrier SOURCES unit.cpp unit_steps.cpp fabric.cpp model_engine.cpp LINKS cbar::ports cbar::interconnect
             PRIVATE_LINKS cbar::registers)
