cbar_library(reference
  SOURCES block_rules.cpp block_views.cpp cluster_rules.cpp device_rules.cpp mbarrier_rules.cpp misuse.cpp
  LINKS cbar::ports)
