cbar_library(registers SOURCES barrier_registers.cpp register_file.cpp word_access.cpp
             LINKS cbar::ports PRIVATE_LINKS fmt::fmt)
