cbar_library(command_line SOURCES command_line.cpp interrupt.cpp output_paths.cpp output_writer.cpp wave_options.cpp
             LINKS cbar::files cbar::waves PRIVATE_LINKS CLI11::CLI11 fmt::fmt)
# Parsing takes no time, and optimizing CLI11 takes long.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0
                                                        COMPILE_DEFINITIONS CBAR_VERSION="${PROJECT_VERSION}")
