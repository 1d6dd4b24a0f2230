# The bench serves other suites too.
add_library(port_bench STATIC port_bench.cpp)
target_link_libraries(port_bench PUBLIC cbar::ports)
cbar_warnings(port_bench)

cbar_test(rules
  SOURCES cluster_test.cpp context_test.cpp fault_test.cpp mbarrier_test.cpp named_test.cpp rules_test.cpp
  LINKS port_bench cbar::engines cbar::scoreboard cbar::rtl)

add_test(NAME rules.GeneratedOpcodesAreUpToDate
         COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/scripts/generate-operations --check)
add_test(NAME rules.GeneratedPortTypesAreUpToDate
         COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/scripts/generate-port-types --check)
