cbar_library(diagnosis SOURCES deadlock.cpp diagnostic.cpp faults.cpp last_operations.cpp races.cpp stalls.cpp
             thread_rows.cpp wording.cpp LINKS cbar::gpu cbar::races PRIVATE_LINKS cbar::files fmt::fmt)
