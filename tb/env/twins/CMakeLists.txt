# The twins hold the same Verilated objects as the engines of cbar::rtl.
cbar_library(twins SOURCES rtl_cores.cpp LINKS cbar::pins PRIVATE_LINKS cbar::rtl_support cbar::rtl)
get_target_property(models cbar_rtl INCLUDE_DIRECTORIES)
list(FILTER models INCLUDE REGEX "\\.verilated/")
target_include_directories(cbar_twins SYSTEM PRIVATE ${models})
target_compile_definitions(cbar_twins PRIVATE $<TARGET_PROPERTY:cbar_rtl,COMPILE_DEFINITIONS>)
