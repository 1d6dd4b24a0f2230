cbar_library(waves
  SOURCES device_signals.cpp save_file.cpp signal_store.cpp spool.cpp wave_export.cpp
          wave_writer.cpp waves.cpp
  LINKS cbar::files cbar::ports PRIVATE_LINKS fmt::fmt)
# These see every change of every signal.
set_source_files_properties(device_signals.cpp signal_store.cpp fst_writer.cpp PROPERTIES COMPILE_OPTIONS -O3)

# Older releases of Verilator ship the source of GTKWave's FST library.
set(fst_folder ${VERILATOR_ROOT}/include/gtkwave)
if(NOT EXISTS ${fst_folder}/fstapi.c)
  message(WARNING "Verilator ${verilator_VERSION} does not ship GTKWave's FST library, so waves can only be VCD")
  target_sources(cbar_waves PRIVATE fst_missing.cpp)
  return()
endif()

find_package(ZLIB QUIET)
cbar_require("${ZLIB_FOUND}" "zlib" zlib1g-dev)
set(fst_sources ${fst_folder}/fstapi.c ${fst_folder}/fastlz.c ${fst_folder}/lz4.c)
set_source_files_properties(${fst_sources} PROPERTIES LANGUAGE CXX)
add_library(cbar_fst STATIC ${fst_sources})
set_target_properties(cbar_fst PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_definitions(cbar_fst PRIVATE FST_CONFIG_INCLUDE="fst_config.h")
target_compile_options(cbar_fst PRIVATE -w -O3 -funroll-loops -fno-sanitize=all)
target_include_directories(cbar_fst SYSTEM PUBLIC ${VERILATOR_ROOT}/include)
target_link_libraries(cbar_fst PUBLIC ZLIB::ZLIB)
target_sources(cbar_waves PRIVATE fst_writer.cpp)
target_link_libraries(cbar_waves PRIVATE cbar_fst)
