cbar_library(tlm SOURCES tlm_engine.cpp tlm_unit.cpp LINKS cbar::reference cbar::registers PRIVATE_LINKS fmt::fmt)
