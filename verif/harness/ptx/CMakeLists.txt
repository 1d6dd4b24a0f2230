cbar_library(ptx_rig SOURCES rig.cpp exercise.cpp mutate.cpp LINKS cbar::ptx)
cbar_test(ptx SOURCES execution_test.cpp matrix_test.cpp module_test.cpp polling_test.cpp property_test.cpp request_test.cpp
          LINKS cbar::ptx_rig)

add_executable(ptx_accepts accepts.cpp)
target_link_libraries(ptx_accepts PRIVATE cbar::ptx)
add_test(NAME ptx.forms COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/forms.py --decoder $<TARGET_FILE:ptx_accepts>)

add_executable(ptx_benchmark EXCLUDE_FROM_ALL benchmark.cpp)
target_compile_definitions(ptx_benchmark PRIVATE CBAR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(ptx_benchmark PRIVATE cbar::ptx_rig)
