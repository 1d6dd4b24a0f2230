cbar_library(command_line SOURCES command_line.cpp interrupt.cpp wave_options.cpp LINKS cbar::files
             PRIVATE_LINKS CLI11::CLI11 fmt::fmt)
# Parsing takes no time, and optimizing CLI11 takes long.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0
                                                        COMPILE_DEFINITIONS CBAR_VERSION="${PROJECT_VERSION}")

cbar_library(regress_commands SOURCES regress_commands.cpp LINKS cbar::command_line cbar::regress
             PRIVATE_LINKS cbar::coverage fmt::fmt)
cbar_library(cli SOURCES program.cpp progress.cpp run_command.cpp run_options.cpp
             PRIVATE_LINKS cbar::command_line cbar::engines cbar::regress_commands cbar::report cbar::trace fmt::fmt)

# cbar_program(NAME RTL) makes the cbar program with one build of the RTL.
function(cbar_program name rtl)
  add_executable(${name} ${PROJECT_SOURCE_DIR}/tb/cli/main.cpp)
  target_link_libraries(${name} PRIVATE cbar::cli cbar::engines ${rtl})
endfunction()

cbar_program(cbar cbar::rtl)
