# Builds firmware for cbar-cosim with the RISC-V cross compiler, from a project for any target or none.
include_guard(GLOBAL)

# An installed cbar has the kit beside this file.
find_path(CBAR_FIRMWARE_KIT cbar.ld NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH DOC "The driver and the start-up code"
          PATHS ${CMAKE_CURRENT_LIST_DIR}/kit ${CMAKE_CURRENT_LIST_DIR}/../../tb/apps/cosim/firmware/kit)

# cbar_firmware(NAME SOURCES file... [OPTIONS flag...]) makes the target NAME, which builds NAME.elf in the current
# build folder from C, C++ and assembly files, objects and archives, with the kit and picolibc. List headers and other
# included files among the sources, so that a change rebuilds it.
function(cbar_firmware name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;OPTIONS")
  if(NOT ARG_SOURCES OR ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: cbar_firmware(NAME SOURCES file... [OPTIONS flag...])")
  endif()
  find_program(CBAR_RISCV_GCC NAMES riscv64-unknown-elf-gcc riscv32-unknown-elf-gcc riscv-none-elf-gcc)
  if(NOT CBAR_RISCV_GCC)
    message(FATAL_ERROR "Firmware needs a RISC-V cross compiler. On Debian: "
                        "apt-get install gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf")
  endif()

  file(GLOB kit CONFIGURE_DEPENDS ${CBAR_FIRMWARE_KIT}/*)
  set(sources ${kit})
  list(FILTER sources INCLUDE REGEX "\\.[cS]$")
  set(inputs ${kit})
  foreach(source IN LISTS ARG_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    list(APPEND inputs ${source})
    if(source MATCHES "\\.(cpp|cc|cxx|c\\+\\+|cp|C|CPP)$")
      list(APPEND sources ${source} ${CBAR_FIRMWARE_KIT}/cbar_new.cpp)
    elseif(source MATCHES "\\.(c|s|S|sx|o|a)$")
      list(APPEND sources ${source})
    elseif(NOT source MATCHES "\\.(h|hh|hpp|hxx|inc|ld|bin)$")
      message(WARNING "cbar_firmware(${name}) does not compile ${source}: it is not C, C++ or assembly")
    endif()
  endforeach()
  list(REMOVE_DUPLICATES sources)

  # The older ISA manual has the CSR instructions in the base set. Naming them as an extension selects 64-bit libraries.
  # Without tail calls, a failure can name each call that led to it.
  set(elf ${CMAKE_CURRENT_BINARY_DIR}/${name}.elf)
  add_custom_command(
    OUTPUT ${elf}
    COMMAND ${CBAR_RISCV_GCC} -march=rv32imac -misa-spec=2.2 -mabi=ilp32 -O2 -g -Wall -Wextra -Werror=return-type
            -Wno-missing-field-initializers -fno-builtin -fno-tree-loop-distribute-patterns -fno-optimize-sibling-calls
            --specs=${CBAR_FIRMWARE_KIT}/cbar.specs --oslib=semihost -I ${CBAR_FIRMWARE_KIT}
            -T ${CBAR_FIRMWARE_KIT}/cbar.ld ${sources} ${ARG_OPTIONS} -o ${elf}
    DEPENDS ${inputs}
    COMMENT "Building firmware ${name}.elf"
    VERBATIM)
  add_custom_target(${name} ALL DEPENDS ${elf})
endfunction()
