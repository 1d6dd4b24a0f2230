cmake_minimum_required(VERSION 3.21)
project(cbar VERSION 0.1.0 DESCRIPTION "GPU barrier hardware as SystemC models and SystemVerilog" LANGUAGES CXX)

option(CBAR_TOOLS "Build the programs and the Verilated RTL" ${PROJECT_IS_TOP_LEVEL})
option(CBAR_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/scripts/cmake)
include(CbarTargets)
include(CbarDependencies)

add_subdirectory(sc_models)
if(CBAR_TOOLS)
  add_subdirectory(tb)
endif()
if(CBAR_TESTS)
  enable_testing()
  add_subdirectory(verif)
endif()
