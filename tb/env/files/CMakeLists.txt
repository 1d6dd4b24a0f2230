cbar_library(files SOURCES files.cpp input_error.cpp numbers.cpp LINKS cbar::ports PRIVATE_LINKS fmt::fmt ICU::uc)
