cbar_library(coverage SOURCES cover_groups.cpp coverage.cpp unit_coverage.cpp width_coverage.cpp
             LINKS cbar::ports PRIVATE_LINKS cbar::registers)
