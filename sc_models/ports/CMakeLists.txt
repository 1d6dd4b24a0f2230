cbar_library(ports SOURCES context.cpp simulate.cpp LINKS PkgConfig::SystemC)
# The SystemC library refers to sc_main. This brings in the weak one of simulate.cpp where a program has none.
target_link_options(cbar_ports INTERFACE LINKER:--undefined=sc_main)
