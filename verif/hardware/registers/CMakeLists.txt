cbar_test(registers SOURCES behaviour_test.cpp generated_test.cpp register_test.cpp
          LINKS cbar::engines port_bench cbar::registers cbar::rtl)

add_test(NAME registers.GeneratedFilesAreUpToDate
         COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/scripts/generate-registers --check)
