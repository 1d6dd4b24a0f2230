# Finds what the models need, and names the Debian package of anything that is missing or too old. An installed cbar
# runs this too, in the project that uses it.
include(CheckCXXSourceCompiles)

function(cbar_require found what package)
  if(NOT found)
    message(FATAL_ERROR "cbar needs ${what}. On Debian: apt-get install ${package}")
  endif()
endfunction()

find_package(PkgConfig QUIET)
cbar_require("${PKG_CONFIG_FOUND}" "pkg-config" pkg-config)
pkg_check_modules(SystemC QUIET IMPORTED_TARGET GLOBAL systemc>=2.3.3)
cbar_require("${SystemC_FOUND}" "SystemC 2.3.3 or later" libsystemc-dev)
find_package(fmt 9 QUIET)
cbar_require("${fmt_FOUND}" "fmt 9 or later" libfmt-dev)

# SystemC links only with code that names the C++ standard that its library was built with.
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::SystemC)
set(CMAKE_REQUIRED_QUIET ON)
foreach(standard 201703L 202002L 201402L 201103L)
  if(NOT CBAR_SC_CPLUSPLUS)
    set(CMAKE_REQUIRED_DEFINITIONS -DSC_CPLUSPLUS=${standard})
    check_cxx_source_compiles("#include <sysc/kernel/sc_ver.h>\nextern \"C\" int sc_main(int, char**) { return 0; }
                               int main() {}" CBAR_SYSTEMC_LINKS_${standard})
    if(CBAR_SYSTEMC_LINKS_${standard})
      set(CBAR_SC_CPLUSPLUS ${standard} CACHE STRING "The C++ standard that the SystemC library was built with")
    endif()
  endif()
endforeach()
unset(CMAKE_REQUIRED_LIBRARIES)
unset(CMAKE_REQUIRED_DEFINITIONS)
cbar_require("${CBAR_SC_CPLUSPLUS}" "a SystemC library that links with this compiler" libsystemc-dev)
set_property(TARGET PkgConfig::SystemC APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS SC_CPLUSPLUS=${CBAR_SC_CPLUSPLUS})
