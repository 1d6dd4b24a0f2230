cbar_library(files SOURCES files.cpp input_error.cpp numbers.cpp LINKS cbar::ports PRIVATE_LINKS fmt::fmt)
cbar_library(command_line SOURCES command_line.cpp interrupt.cpp LINKS cbar::files PRIVATE_LINKS CLI11::CLI11 fmt::fmt)
# Parsing takes no time, and optimizing CLI11 takes long.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0
                                                        COMPILE_DEFINITIONS CBAR_VERSION="${PROJECT_VERSION}")
