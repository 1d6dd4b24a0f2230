# The happens-before checker. It observes the harness, and the barrier hardware does not know of it.
cbar_library(races
  SOURCES access_check.cpp accumulators.cpp barriers.cpp clock.cpp copies.cpp findings.cpp flags.cpp mbarriers.cpp
          race_checker.cpp semantics.cpp shadow.cpp tracked.cpp warp_order.cpp
  LINKS cbar::gpu
  PRIVATE_LINKS cbar::reference)
