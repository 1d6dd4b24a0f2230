cbar_library(regress_commands SOURCES regress_commands.cpp LINKS cbar::command_line cbar::regress
             PRIVATE_LINKS cbar::coverage cbar::waves fmt::fmt)
cbar_library(cli SOURCES exec_command.cpp program.cpp progress.cpp run_command.cpp run_options.cpp seed_search.cpp
                         simulation.cpp sweep_command.cpp waves_command.cpp
             PRIVATE_LINKS cbar::regress_commands cbar::report cbar::runtime fmt::fmt)

# cbar_program(NAME RTL) makes the cbar program with one build of the RTL.
function(cbar_program name rtl)
  add_executable(${name} ${PROJECT_SOURCE_DIR}/tb/apps/cli/main.cpp)
  target_link_libraries(${name} PRIVATE cbar::cli cbar::engines ${rtl})
endfunction()

cbar_program(cbar cbar::rtl)
