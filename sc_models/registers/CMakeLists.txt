cbar_library(registers SOURCES barrier_registers.cpp register_file.cpp
             APART word_access.cpp  # It needs SystemC.
             LINKS cbar::ports PRIVATE_LINKS fmt::fmt)
