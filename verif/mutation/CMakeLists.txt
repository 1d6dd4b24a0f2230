# scripts/mutate writes this copy of the RTL and then builds the program. Nothing else does.
set(planted ${CMAKE_CURRENT_BINARY_DIR}/rtl)
cbar_rtl_variant(rtl_mutants ONLY_TOP SHELLS FULL_TOP DIR ${planted} DEPENDS ${planted}/cbar.f)
cbar_program(cbar-mutants cbar::rtl_mutants)
set_target_properties(cbar-mutants PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF
                                              RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_test(NAME mutation.generator COMMAND Python3::Interpreter -B -m unittest -v mutation_test
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set(environment PYTHONPATH=${PROJECT_SOURCE_DIR}/scripts VERILATOR=${VERILATOR_BIN} VERILATOR_ROOT=${VERILATOR_ROOT})
set_tests_properties(mutation.generator PROPERTIES ENVIRONMENT "${environment}")
