include(CbarRtl)

add_test(NAME formal.quick_proofs
         COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/scripts/formal --quick --no-bugs --rtl ${CBAR_RTL_DIR}
                 --out ${CMAKE_CURRENT_BINARY_DIR}/proofs)
set_tests_properties(formal.quick_proofs PROPERTIES TIMEOUT 900)

# cbar-netlist is cbar with Yosys's netlist in place of the RTL. Only scripts/formal builds it.
set(netlist ${CMAKE_CURRENT_BINARY_DIR}/netlist)
set(sizes LANES 8 WARPS 6 SLOTS 3 BLOCK_WARPS 4 TOP_SMS 2)
set(numbers ${sizes})
list(FILTER numbers INCLUDE REGEX "^[0-9]+$")
file(GLOB sources CONFIGURE_DEPENDS ${CBAR_RTL_DIR}/*)
add_custom_command(
  OUTPUT ${netlist}/cbar.f
  COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_SOURCE_DIR}/scripts
          ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/write_netlist.py ${CBAR_RTL_DIR} ${netlist} ${numbers}
  DEPENDS ${sources} write_netlist.py
  COMMENT "Synthesizing the RTL"
  VERBATIM)
cbar_rtl_variant(rtl_netlist DIR ${netlist} DEPENDS ${netlist}/cbar.f ${sizes} ONLY_TOP QUICK)
cbar_program(cbar-netlist cbar::rtl_netlist)
set_target_properties(cbar-netlist PROPERTIES EXCLUDE_FROM_ALL ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
