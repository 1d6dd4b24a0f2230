# cbar_program_test(NAME [PROGRAM]) runs NAME_test.py of the current folder against cbar, or another program.
function(cbar_program_test name)
  set(program cbar)
  if(ARGN)
    set(program ${ARGN})
  endif()
  add_test(NAME ${name}.program COMMAND Python3::Interpreter -B -m unittest -v ${name}_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name}.program PROPERTIES TIMEOUT 600
                       ENVIRONMENT "CBAR=$<TARGET_FILE:${program}>;PYTHONPATH=${PROJECT_SOURCE_DIR}/verif/cli")
endfunction()

cbar_program_test(cli)
