cbar_library(tlm
  SOURCES tlm_barrier.cpp tlm_engine.cpp tlm_unit.cpp tlm_windows.cpp word_initiator.cpp
  LINKS cbar::reference cbar::registers
  PRIVATE_LINKS fmt::fmt)
