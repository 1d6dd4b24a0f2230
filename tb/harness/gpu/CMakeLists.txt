cbar_library(gpu
  SOURCES assembly.cpp basic_block.cpp config.cpp copy_engine.cpp device_state.cpp dispatcher.cpp hang_detector.cpp
          launch.cpp lowering.cpp placement.cpp register_pool.cpp residency.cpp selection.cpp tensor_core.cpp
          unrolling.cpp value_flow.cpp
  # The cycle loop. In a unit of its own, the compiler does not run out of room to inline it.
  APART barrier_port.cpp footprint.cpp gpu.cpp operations.cpp pipelines.cpp sm.cpp timing.cpp warp_scheduler.cpp
  LINKS cbar::ports cbar::ptx
  PRIVATE_LINKS fmt::fmt)
