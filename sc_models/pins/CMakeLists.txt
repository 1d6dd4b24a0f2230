cbar_library(pins SOURCES duty_monitor.cpp interconnect_pins.cpp model_cores.cpp top_pins.cpp unit_pins.cpp
             LINKS cbar::reference PRIVATE_LINKS cbar::barrier fmt::fmt)
# Most of the time to compile these goes into SystemC's headers.
set_target_properties(cbar_pins PROPERTIES UNITY_BUILD ON)
set_source_files_properties(model_cores.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)  # It links without SystemC.
