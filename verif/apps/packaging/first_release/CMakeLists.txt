# A project as it was written for release 0.1.0, with every target of that release. It must build without a change.
cmake_minimum_required(VERSION 3.21)
project(first_release CXX)
find_package(cbar 0.1 REQUIRED)

add_executable(first_release main.cc)
target_link_libraries(first_release PRIVATE cbar::ports cbar::reference cbar::registers cbar::tlm cbar::interconnect
                                            cbar::barrier cbar::ptx cbar::gpu)
target_compile_definitions(first_release PRIVATE KERNEL="${CMAKE_CURRENT_SOURCE_DIR}/kernel.ptx")
