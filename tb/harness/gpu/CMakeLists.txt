cbar_library(gpu
  SOURCES assembly.cpp barrier_port.cpp config.cpp copy_engine.cpp device_state.cpp dispatcher.cpp
          footprint.cpp gpu.cpp hang_detector.cpp
          launch.cpp operations.cpp pipelines.cpp placement.cpp register_pool.cpp residency.cpp sm.cpp
          tensor_core.cpp timing.cpp warp_scheduler.cpp
  LINKS cbar::ports cbar::ptx
  PRIVATE_LINKS fmt::fmt)
