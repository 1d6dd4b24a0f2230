cbar_library(report SOURCES fault_view.cpp json_report.cpp last_arrivals.cpp recorders.cpp run_report.cpp summary.cpp
                     sweep_plot.cpp sweep_report.cpp timeline.cpp wait_profile.cpp wave_labels.cpp wave_queries.cpp
             LINKS cbar::command_line cbar::diagnosis cbar::engines cbar::input cbar::trace cbar::waves
                   nlohmann_json::nlohmann_json PRIVATE_LINKS fmt::fmt)
# It runs once, and optimizing nlohmann-json takes long.
set_source_files_properties(json_report.cpp PROPERTIES COMPILE_OPTIONS -O0)
# These see every barrier operation.
cbar_unity(cbar_report report_waits last_arrivals.cpp wait_profile.cpp)
