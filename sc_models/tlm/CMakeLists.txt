cbar_library(tlm
  SOURCES tlm_engine.cpp tlm_unit.cpp tlm_windows.cpp
  APART engine_runner.cpp phase_target.cpp timed_outputs.cpp tlm_barrier.cpp window_file.cpp word_initiator.cpp
  LINKS cbar::reference cbar::registers
  PRIVATE_LINKS fmt::fmt)
