find_package(ZLIB QUIET)
cbar_require("${ZLIB_FOUND}" "zlib" zlib1g-dev)
find_package(PkgConfig QUIET)
pkg_check_modules(Lz4 QUIET IMPORTED_TARGET GLOBAL liblz4)
cbar_require("${Lz4_FOUND}" "LZ4" liblz4-dev)

cbar_library(waves
  SOURCES device_signals.cpp filters.cpp fst_reader.cpp fst_writer.cpp interconnect_signals.cpp journal.cpp
          recording.cpp save_file.cpp signal_store.cpp spool.cpp vcd_reader.cpp vcd_writer.cpp wave_export.cpp
          wave_file.cpp waves.cpp
  LINKS cbar::files cbar::ports PRIVATE_LINKS fmt::fmt PkgConfig::Lz4 ZLIB::ZLIB)

# The programs find the translate filters here as they do when they are installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/cbar)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/waves ${PROJECT_BINARY_DIR}/share/cbar/waves SYMBOLIC)
