# A library of its own comes after the program's libraries on the linker's command line. The linker would see that
# sc_main is wanted only at the SystemC library, when it has passed all of them.
cbar_library(missing_sc_main SOURCES missing_sc_main.cpp)
target_link_options(cbar_missing_sc_main INTERFACE
                    $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:LINKER:--undefined=sc_main>)

cbar_library(ports SOURCES context.cpp APART simulate.cpp LINKS cbar::missing_sc_main cbar::systemc)
