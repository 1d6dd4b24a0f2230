cbar_library(interconnect SOURCES interconnect.cpp LINKS cbar::ports)
