cbar_library(reference
  SOURCES block_rules.cpp block_views.cpp cluster_rules.cpp device_rules.cpp mbarrier_rules.cpp misuse.cpp
          port_duties.cpp port_tracker.cpp
  LINKS cbar::ports PRIVATE_LINKS fmt::fmt)
