cbar_library(regress
  SOURCES child_process.cpp journal.cpp regression.cpp report.cpp reproducer.cpp shrink.cpp trial.cpp trial_result.cpp
  LINKS cbar::trace PRIVATE_LINKS cbar::coverage cbar::waves fmt::fmt nlohmann_json::nlohmann_json)
# These run once for a seed at most, and optimizing them takes long.
set_source_files_properties(journal.cpp regression.cpp report.cpp PROPERTIES COMPILE_OPTIONS -O0)
