cbar_library(tlm
  SOURCES engine_runner.cpp phase_target.cpp timed_outputs.cpp tlm_barrier.cpp window_file.cpp word_initiator.cpp
          tlm_engine.cpp tlm_unit.cpp tlm_windows.cpp
  LINKS cbar::reference cbar::registers
  PRIVATE_LINKS fmt::fmt)
# Most of the time to compile these goes into SystemC's headers.
set_target_properties(cbar_tlm PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(engine_runner.cpp phase_target.cpp timed_outputs.cpp tlm_barrier.cpp window_file.cpp
                            word_initiator.cpp PROPERTIES UNITY_GROUP sockets)
