add_test(NAME testplan.names COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check.py ${PROJECT_BINARY_DIR}
                                     $<TARGET_FILE:cbar> --ctest ${CMAKE_CTEST_COMMAND})
cbar_program_test(testplan)
cbar_program_test(layers)
cbar_program_test(signoff)
