# scripts/fuzz builds these with Clang.
function(cbar_fuzzer name)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp target.cpp)
  target_compile_definitions(fuzz_${name} PRIVATE CBAR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN} cbar::files fmt::fmt)
  cbar_warnings(fuzz_${name})
endfunction()

cbar_fuzzer(binaries cbar::cosim_processor cbar::runtime)
cbar_fuzzer(gdb cbar::cosim_processor)
cbar_fuzzer(journal cbar::regress)
cbar_fuzzer(ptx cbar::ptx_rig)
cbar_fuzzer(settings cbar::input)
cbar_fuzzer(trace cbar::tlm cbar::trace)
cbar_fuzzer(wave_journal cbar::waves)
cbar_fuzzer(waves cbar::ptx cbar::waves)
# All of cbar::report would bring every engine.
target_sources(fuzz_waves PRIVATE ../../tb/apps/diagnosis/wording.cpp ../../tb/apps/report/wave_queries.cpp)
