cbar_library(stimulus
  SOURCES floor_plan.cpp knobs.cpp noise.cpp plan.cpp plan_faults.cpp plan_mbarriers.cpp port_driver.cpp
          random_cluster.cpp random_stimulus.cpp
  LINKS cbar::reference PRIVATE_LINKS cbar::files fmt::fmt)
