# How every library, program and test suite of the project is compiled.
include(GNUInstallDirs)

set(CBAR_SANITIZE "" CACHE STRING "Sanitizers for all C++ but the Verilated RTL, such as address,undefined")
option(CBAR_UNITY "Compile each library as one unit. Without it, an edit rebuilds less and a first build takes longer" ON)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_CXX_FLAGS_RELEASE "-O2")
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
if(CBAR_SANITIZE)
  add_compile_options(-fsanitize=${CBAR_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CBAR_SANITIZE})
endif()

function(cbar_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
endfunction()

# cbar_unity(TARGET UNIT SOURCE...) compiles the sources as one unit, which reads their headers once and lets the compiler
# inline across them. So two of them cannot use one name in their unnamed namespaces.
function(cbar_unity target unit)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${CBAR_UNITY} UNITY_BUILD_MODE GROUP)
  set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP ${unit})
endfunction()

# cbar_library(NAME SOURCES ... APART ... LINKS ... PRIVATE_LINKS ...) makes the static library cbar::NAME.
# The sources APART are a second unit, which a program links only if it needs it.
function(cbar_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;APART;LINKS;PRIVATE_LINKS" ${ARGN})
  add_library(cbar_${name} STATIC ${ARG_SOURCES} ${ARG_APART})
  cbar_unity(cbar_${name} ${name} ${ARG_SOURCES})
  cbar_unity(cbar_${name} ${name}_apart ${ARG_APART})
  add_library(cbar::${name} ALIAS cbar_${name})
  set_target_properties(cbar_${name} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  target_compile_features(cbar_${name} PUBLIC cxx_std_20)
  target_compile_options(cbar_${name} PRIVATE -fno-semantic-interposition)
  target_include_directories(cbar_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                                                 $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/cbar>)
  target_link_libraries(cbar_${name} PUBLIC ${ARG_LINKS} PRIVATE ${ARG_PRIVATE_LINKS})
  cbar_warnings(cbar_${name})
endfunction()

# cbar_test(NAME SOURCES ... LINKS ...) makes the GoogleTest suite NAME_test. CTest gives each test its own process,
# because SystemC elaborates once. Test code is not optimized, which halves the time to build it.
function(cbar_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINKS" ${ARGN})
  add_executable(${name}_test ${ARG_SOURCES})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${name}_test PRIVATE -O0)
  target_compile_definitions(${name}_test PRIVATE CBAR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name}_test PRIVATE ${ARG_LINKS} GTest::gmock GTest::gtest_main)
  cbar_warnings(${name}_test)
  gtest_discover_tests(${name}_test TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 600)
endfunction()

# cbar_program_test(NAME [PROGRAM]) runs NAME_test.py of the current folder against cbar, or another program.
function(cbar_program_test name)
  set(program cbar)
  if(ARGN)
    set(program ${ARGN})
  endif()
  add_test(NAME ${name}.program COMMAND Python3::Interpreter -B -m unittest -v ${name}_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name}.program PROPERTIES TIMEOUT 600
                       ENVIRONMENT "CBAR=$<TARGET_FILE:${program}>;PYTHONPATH=${PROJECT_SOURCE_DIR}/verif/apps/cli")
endfunction()
