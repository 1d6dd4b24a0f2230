# Builds firmware for cbar-cosim with the RISC-V cross compiler, from a project for any target or none.
include_guard(GLOBAL)

# An installed cbar has the kit beside this file.
find_path(CBAR_FIRMWARE_KIT cbar.ld NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH DOC "The driver and the start-up code"
          PATHS ${CMAKE_CURRENT_LIST_DIR}/kit ${CMAKE_CURRENT_LIST_DIR}/../../tb/apps/cosim/firmware/kit)

# cbar_firmware(NAME SOURCES file... [OPTIONS flag...]) makes the target NAME, which builds NAME.elf in the current
# build folder from C and assembly files and the kit. List headers among the sources, so that a change rebuilds it.
function(cbar_firmware name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;OPTIONS")
  if(NOT ARG_SOURCES OR ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: cbar_firmware(NAME SOURCES file... [OPTIONS flag...])")
  endif()
  find_program(CBAR_RISCV_GCC NAMES riscv64-unknown-elf-gcc riscv32-unknown-elf-gcc riscv-none-elf-gcc)
  if(NOT CBAR_RISCV_GCC)
    message(FATAL_ERROR "Firmware needs a RISC-V cross compiler. On Debian: apt-get install gcc-riscv64-unknown-elf")
  endif()

  file(GLOB kit ${CBAR_FIRMWARE_KIT}/*)
  set(inputs ${kit})
  foreach(source IN LISTS ARG_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    list(APPEND inputs ${source})
  endforeach()
  set(sources ${inputs})
  list(FILTER sources INCLUDE REGEX "\\.[cSs]$")

  # The older ISA manual has the CSR instructions in the base set. Naming them as an extension selects a 64-bit libgcc.
  # Frame pointers let cbar-cosim name the calls that led to a failure.
  set(elf ${CMAKE_CURRENT_BINARY_DIR}/${name}.elf)
  add_custom_command(
    OUTPUT ${elf}
    COMMAND ${CBAR_RISCV_GCC} -march=rv32imac -misa-spec=2.2 -mabi=ilp32 -O2 -g -Wall -Wextra -Werror=return-type
            -Wno-missing-field-initializers -ffreestanding -fno-tree-loop-distribute-patterns -nostdlib
            -fno-omit-frame-pointer -fno-optimize-sibling-calls
            -I ${CBAR_FIRMWARE_KIT} -T ${CBAR_FIRMWARE_KIT}/cbar.ld ${ARG_OPTIONS} ${sources} -lgcc -o ${elf}
    DEPENDS ${inputs}
    COMMENT "Building firmware ${name}.elf"
    VERBATIM)
  add_custom_target(${name} ALL DEPENDS ${elf})
endfunction()
