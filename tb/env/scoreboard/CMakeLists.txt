cbar_library(scoreboard
  SOURCES findings.cpp handshake_checker.cpp query_bounds.cpp scoreboard.cpp unit_checker.cpp wake_checker.cpp
          word_checker.cpp
  LINKS cbar::ports
  PRIVATE_LINKS cbar::reference fmt::fmt)
