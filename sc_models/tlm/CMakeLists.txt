cbar_library(tlm
  SOURCES tlm_barrier.cpp tlm_engine.cpp tlm_unit.cpp tlm_windows.cpp word_initiator.cpp
  LINKS cbar::reference cbar::registers
  PRIVATE_LINKS fmt::fmt)
# SystemC's reports name their source file, which should not say where the library was built.
target_compile_options(cbar_tlm PRIVATE -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
