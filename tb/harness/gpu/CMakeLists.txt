cbar_library(gpu
  SOURCES assembly.cpp barrier_port.cpp basic_block.cpp config.cpp copy_engine.cpp device_state.cpp dispatcher.cpp
          footprint.cpp gpu.cpp hang_detector.cpp
          launch.cpp operations.cpp pipelines.cpp placement.cpp register_pool.cpp residency.cpp selection.cpp sm.cpp
          tensor_core.cpp timing.cpp value_flow.cpp warp_scheduler.cpp
  LINKS cbar::ports cbar::ptx
  PRIVATE_LINKS fmt::fmt)
# The cycle loop. In a unit of its own, the compiler does not run out of room to inline it.
cbar_unity(cbar_gpu gpu_loop barrier_port.cpp footprint.cpp gpu.cpp operations.cpp pipelines.cpp sm.cpp timing.cpp
           warp_scheduler.cpp)
