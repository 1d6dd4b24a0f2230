# One source, built once with the pin-level models and once with their Verilated twins.
cmake_minimum_required(VERSION 3.21)
project(two_sms LANGUAGES CXX)

find_package(cbar REQUIRED)

add_executable(two_sms two_sms.cpp)
target_link_libraries(two_sms PRIVATE cbar::pins)

add_executable(two_sms_rtl two_sms.cpp)
target_compile_definitions(two_sms_rtl PRIVATE WITH_RTL)
target_link_libraries(two_sms_rtl PRIVATE cbar::twins)
