cbar_test(gpu SOURCES dispatch_test.cpp hang_test.cpp launch_test.cpp preemption_test.cpp rig.cpp
          LINKS cbar::gpu cbar::barrier cbar::tlm)
