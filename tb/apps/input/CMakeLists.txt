set(device_header ${PROJECT_SOURCE_DIR}/tb/harness/include/cbar.cuh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${device_header})
file(READ ${device_header} DEVICE_HEADER)
configure_file(device_header.h.in device_header.h @ONLY)

cbar_library(input
  SOURCES arguments.cpp buffers.cpp kernel_file.cpp scenario.cpp settings.cpp toml_value.cpp workload.cpp
  LINKS cbar::files cbar::gpu
  PRIVATE_LINKS fmt::fmt tomlplusplus::tomlplusplus)
target_include_directories(cbar_input PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
