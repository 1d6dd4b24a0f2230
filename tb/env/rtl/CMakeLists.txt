include(CbarRtl)

# Verilator's runtime, compiled once for all builds of the RTL.
set(runtime verilated verilated_threads verilated_vcd_c verilated_cov)
list(TRANSFORM runtime REPLACE ".+" "${VERILATOR_ROOT}/include/\\0.cpp")
find_package(Threads REQUIRED)
add_library(cbar_verilator OBJECT ${runtime})
set_target_properties(cbar_verilator PROPERTIES UNITY_BUILD ON POSITION_INDEPENDENT_CODE ON EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(cbar_verilator SYSTEM PUBLIC ${VERILATOR_ROOT}/include ${VERILATOR_ROOT}/include/vltstd)
target_compile_definitions(cbar_verilator PRIVATE VL_USER_STOP VL_USER_FATAL VL_PRINTF=cbar::verilated_print)
target_compile_options(cbar_verilator PRIVATE -O1 -w -include ${CMAKE_CURRENT_SOURCE_DIR}/verilated_print.h)

cbar_library(rtl_support SOURCES rtl_context.cpp inspector.cpp
             LINKS cbar::ports $<BUILD_INTERFACE:cbar_verilator> fmt::fmt Threads::Threads atomic)

cbar_rtl_variant(rtl DEFAULT SHELLS FULL_TOP)
