cbar_library(trace SOURCES output_log.cpp player.cpp recorder.cpp trace.cpp trace_text.cpp
             LINKS cbar::stimulus cbar::files PRIVATE_LINKS fmt::fmt)
