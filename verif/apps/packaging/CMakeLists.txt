foreach(test packaging_test.Installed packaging_test.DebianPackage packaging_test.Dependency
             first_release_test.FirstRelease)
  string(REGEX REPLACE ".*\\." "" suite ${test})
  add_test(NAME packaging.${suite} COMMAND Python3::Interpreter -B -m unittest -v ${test}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(packaging.${suite} PROPERTIES TIMEOUT 900 COST 100
                       ENVIRONMENT "CBAR_BUILD=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER}")
endforeach()
