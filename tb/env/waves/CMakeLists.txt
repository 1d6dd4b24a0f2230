find_package(ZLIB QUIET)
cbar_require("${ZLIB_FOUND}" "zlib" zlib1g-dev)
find_package(PkgConfig QUIET)
pkg_check_modules(Lz4 QUIET IMPORTED_TARGET GLOBAL liblz4)
cbar_require("${Lz4_FOUND}" "LZ4" liblz4-dev)

cbar_library(waves
  SOURCES device_signals.cpp fst_writer.cpp save_file.cpp signal_store.cpp spool.cpp wave_export.cpp
          wave_writer.cpp waves.cpp
  LINKS cbar::files cbar::ports PRIVATE_LINKS fmt::fmt PkgConfig::Lz4 ZLIB::ZLIB)
# These see every change of every signal.
set_source_files_properties(device_signals.cpp signal_store.cpp fst_writer.cpp PROPERTIES COMPILE_OPTIONS -O3)
