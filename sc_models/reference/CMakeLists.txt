cbar_library(reference
  SOURCES block_rules.cpp block_views.cpp cluster_rules.cpp device_rules.cpp mbarrier_rules.cpp misuse.cpp
          port_duties.cpp port_tracker.cpp
  LINKS cbar::ports PRIVATE_LINKS fmt::fmt)
# One unit compiles faster, and lets the compiler inline along an operation's path.
set_target_properties(cbar_reference PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
