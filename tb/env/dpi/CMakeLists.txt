# A shared library, as simulators load them. It takes nothing from SystemC, and shows only its C functions.
add_library(cbar_dpi SHARED dpi.cpp port_scoreboard.cpp)
add_library(cbar::dpi ALIAS cbar_dpi)
set_target_properties(cbar_dpi PROPERTIES EXPORT_NAME dpi LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_link_libraries(cbar_dpi PRIVATE cbar::coverage cbar::pins cbar::scoreboard fmt::fmt)
target_link_options(cbar_dpi PRIVATE LINKER:--as-needed
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
cbar_warnings(cbar_dpi)
