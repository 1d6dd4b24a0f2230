# A virtual platform of its own that takes only the TLM barrier model from cbar, and the same with the RTL in it.
cmake_minimum_required(VERSION 3.21)
project(tlm_platform LANGUAGES CXX)

if(NOT TARGET cbar::tlm)
  find_package(cbar REQUIRED)
endif()

add_executable(tlm_platform platform.cpp)
target_link_libraries(tlm_platform PRIVATE cbar::tlm)

if(TARGET cbar::rtl)
  add_executable(rtl_platform platform.cpp)
  target_compile_definitions(rtl_platform PRIVATE WITH_RTL)
  target_link_libraries(rtl_platform PRIVATE cbar::tlm cbar::engines cbar::rtl)
endif()

enable_testing()
add_test(NAME tlm_platform COMMAND tlm_platform)
