cbar_library(ports SOURCES context.cpp simulate.cpp LINKS PkgConfig::SystemC)
