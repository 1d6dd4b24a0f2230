# Builds the RTL with Verilator. Each build is a library that implements tb/env/rtl/rtl_engine.h.
include_guard(GLOBAL)

set(CBAR_RTL_DIR ${PROJECT_SOURCE_DIR}/rtl CACHE PATH "The folder of the RTL, with its cbar.f")
set(CBAR_RTL_LANES 32 CACHE STRING "Lanes in a warp of the RTL: 8, 16, 32 or 64")
set(CBAR_RTL_WARPS 64 CACHE STRING "Warps in an SM of the RTL: 2 to 64")
set(CBAR_RTL_SLOTS 32 CACHE STRING "Blocks in an SM of the RTL: 2 to 32")
set(CBAR_RTL_BLOCK_WARPS 32 CACHE STRING "Warps in the largest block of the RTL: 2 to CBAR_RTL_WARPS")
set(CBAR_RTL_TOP_SMS 4 CACHE STRING "SMs in the assembled RTL top: 1 to 16")
set(CBAR_RTL_WITHOUT "" CACHE STRING "Options that the RTL leaves out, such as mbarriers;groups")
set(CBAR_RTL_QUEUE_DEPTH 4 CACHE STRING "Entries in a unit's up, memory and mbarrier queues: 2 or 4")
set(CBAR_RTL_SYNC_MASKS 64 CACHE STRING "Masks that may be pending in a warp of the RTL: 2 to 64")
set(CBAR_RTL_UP_STAGES 0 CACHE STRING "Stages on the top's up links: a hex digit each, SM 0 last")
set(CBAR_RTL_DOWN_STAGES 0 CACHE STRING "Stages on the top's down links, likewise")
option(CBAR_RTL_PARITY "Give the RTL's RAMs parity" OFF)
option(CBAR_RTL_TRACE "Let waves show the RTL's internal signals" ON)
option(CBAR_RTL_COVERAGE "Count the RTL's lines and branches" OFF)

function(cbar_rtl_require_range size low high)
  if(NOT "${ARG_${size}}" MATCHES "^[0-9]+$" OR ARG_${size} LESS low OR ARG_${size} GREATER high)
    message(FATAL_ERROR "CBAR_RTL_${size} must be ${low} to ${high}, not '${ARG_${size}}'")
  endif()
endfunction()

# Turns the options of the variant that is being defined into Verilator's `parameters`, and definitions of its library.
function(cbar_rtl_options library)
  set(options mbarriers warp_sync groups contexts snapshots input_queues)
  set(switches HasMbarriers HasWarpSync HasGroups HasContexts HasSnapshots HasInputQueues)
  foreach(option IN LISTS ARG_WITHOUT)
    if(NOT option IN_LIST options)
      message(FATAL_ERROR "CBAR_RTL_WITHOUT must be among ${options}, not '${option}'")
    endif()
  endforeach()
  if(NOT ARG_QUEUE_DEPTH MATCHES "^[24]$")
    message(FATAL_ERROR "CBAR_RTL_QUEUE_DEPTH must be 2 or 4, not '${ARG_QUEUE_DEPTH}'")
  endif()
  cbar_rtl_require_range(SYNC_MASKS 2 64)

  set(parameters -GQueueDepth=${ARG_QUEUE_DEPTH} -GSyncMasks=${ARG_SYNC_MASKS})
  foreach(option switch IN ZIP_LISTS options switches)
    set(has 1)
    if(option IN_LIST ARG_WITHOUT)
      set(has 0)
    endif()
    list(APPEND parameters -G${switch}=1'b${has})
    string(TOUPPER ${option} macro)
    target_compile_definitions(${library} PRIVATE CBAR_RTL_${macro}=${has})
  endforeach()
  foreach(stages UP_STAGES DOWN_STAGES)
    string(LENGTH "${ARG_${stages}}" digits)
    if(NOT ARG_${stages} MATCHES "^[0-9a-fA-F]+$" OR digits GREATER ARG_TOP_SMS)
      message(FATAL_ERROR "CBAR_RTL_${stages} must have a hex digit for each SM at most, not '${ARG_${stages}}'")
    endif()
    target_compile_definitions(${library} PRIVATE CBAR_RTL_${stages}=0x${ARG_${stages}}U)
  endforeach()
  if(ARG_PARITY)
    list(APPEND parameters -DCBAR_EXTENDED_PORTS -GHasParity=1'b1)
  endif()
  target_compile_definitions(${library} PRIVATE CBAR_RTL_QUEUE_DEPTH=${ARG_QUEUE_DEPTH}
                                                CBAR_RTL_SYNC_MASKS=${ARG_SYNC_MASKS})
  set(parameters ${parameters} PARENT_SCOPE)
endfunction()

# Verilates one top module of the variant that is being defined as the class V${model}, and adds it to the library.
function(cbar_rtl_add_model library model module)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${library}.verilated/${model})
  set(fast ${folder}/fast.cc)
  set(slow ${folder}/slow.cc)
  add_custom_command(
    OUTPUT ${fast} ${slow} ${folder}/V${model}.h
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${folder}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
    COMMAND ${CMAKE_COMMAND} -E env VERILATOR_ROOT=${VERILATOR_ROOT} ${VERILATOR_BIN} --cc --top-module ${module}
            --prefix V${model} --Mdir ${folder} ${verilator_arguments} ${ARGN} ${design}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/JoinVerilated.cmake
    DEPENDS ${verilator_inputs}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMENT "Verilating ${model} for ${library}"
    VERBATIM)
  target_sources(${library} PRIVATE ${fast} ${slow} ${folder}/V${model}.h)
  target_include_directories(${library} SYSTEM PRIVATE ${folder})
  # Sanitizing Verilator's output would take many times as long as compiling it.
  set(unchecked -w)
  if(CBAR_SANITIZE)
    list(APPEND unchecked -fno-sanitize=all)
  endif()
  set_source_files_properties(${fast} PROPERTIES COMPILE_OPTIONS "${unchecked};${optimization}")
  set_source_files_properties(${slow} PROPERTIES COMPILE_OPTIONS "${unchecked};-O0")
endfunction()

# Makes the models that the variant adds from here on take a shell in place of cbar_unit.
function(cbar_rtl_add_shell library)
  set(shell ${CMAKE_CURRENT_BINARY_DIR}/${library}.verilated/unit_shell)
  set(generator ${PROJECT_SOURCE_DIR}/scripts/generate-unit-shell)
  add_custom_command(OUTPUT ${shell}.sv ${shell}.cc ${shell}.f DEPENDS ${generator} ${verilator_inputs} VERBATIM
                     COMMAND Python3::Interpreter -B ${generator} ${file_list} ${shell}
                     WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  target_sources(${library} PRIVATE ${shell}.cc)
  if(ARG_PARITY)
    set_source_files_properties(${shell}.cc PROPERTIES COMPILE_DEFINITIONS CBAR_EXTENDED_PORTS)
  endif()
  set(design -f ${shell}.f PARENT_SCOPE)
  set(verilator_inputs ${verilator_inputs} ${shell}.sv PARENT_SCOPE)
endfunction()

# cbar_rtl_variant(NAME [LANES n] [WARPS n] [SLOTS n] [BLOCK_WARPS n] [TOP_SMS n] [DIR folder] [DEPENDS file...]
#                  [WITHOUT option...] [QUEUE_DEPTH n] [SYNC_MASKS n] [UP_STAGES hex] [DOWN_STAGES hex] [PARITY bool]
#                  [ONLY_PARTS | ONLY_TOP] [SHELLS] [FULL_TOP] [QUICK] [TRACE] [COVERAGE [TOGGLES]] [DEFAULT])
# makes the library cbar::NAME, which is built only if something links it. Sizes and DIR default to the options above.
# SHELLS builds the top on scripts/generate-unit-shell, and FULL_TOP adds such a top of 16 SMs.
# DEPENDS names files of DIR that are made at build time. QUICK compiles without optimizing. DEFAULT takes TRACE and
# COVERAGE from the options too. TOGGLES adds code for each bit of each signal, which only small sizes can afford.
function(cbar_rtl_variant name)
  set(sizes LANES WARPS SLOTS BLOCK_WARPS TOP_SMS)
  set(settings DIR QUEUE_DEPTH SYNC_MASKS UP_STAGES DOWN_STAGES PARITY)
  cmake_parse_arguments(ARG "ONLY_PARTS;ONLY_TOP;SHELLS;FULL_TOP;QUICK;TRACE;COVERAGE;TOGGLES;DEFAULT" "${sizes};${settings}"
                        "DEPENDS;WITHOUT" ${ARGN})
  foreach(setting IN LISTS sizes settings ITEMS WITHOUT)
    if(NOT DEFINED ARG_${setting})
      set(ARG_${setting} ${CBAR_RTL_${setting}})
    endif()
  endforeach()
  if(ARG_DEFAULT)
    set(ARG_TRACE ${CBAR_RTL_TRACE})
    set(ARG_COVERAGE ${CBAR_RTL_COVERAGE})
  endif()
  if(ARG_TOP_SMS EQUAL 16)
    set(ARG_FULL_TOP OFF)
  endif()
  if(NOT ARG_LANES MATCHES "^(8|16|32|64)$")
    message(FATAL_ERROR "CBAR_RTL_LANES must be 8, 16, 32 or 64, not '${ARG_LANES}'")
  endif()
  cbar_rtl_require_range(WARPS 2 64)
  cbar_rtl_require_range(SLOTS 2 32)
  cbar_rtl_require_range(BLOCK_WARPS 2 ${ARG_WARPS})
  cbar_rtl_require_range(TOP_SMS 1 16)
  if(NOT ARG_DEPENDS AND NOT EXISTS ${ARG_DIR}/cbar.f)
    message(FATAL_ERROR "CBAR_RTL_DIR must be a copy of rtl/, but '${ARG_DIR}' has no cbar.f")
  endif()

  set(adapters ${PROJECT_SOURCE_DIR}/tb/env/rtl)
  set(library cbar_${name})
  cbar_library(${name} SOURCES ${adapters}/rtl_engine.cpp LINKS cbar::ports PRIVATE_LINKS cbar::rtl_support)
  set_target_properties(${library} PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS ${ARG_DEFAULT})
  foreach(size IN LISTS sizes)
    target_compile_definitions(${library} PRIVATE CBAR_RTL_${size}=${ARG_${size}})
  endforeach()
  target_compile_definitions(${library} PRIVATE
    CBAR_RTL_HAS_PARTS=$<NOT:$<BOOL:${ARG_ONLY_TOP}>> CBAR_RTL_HAS_TOP=$<NOT:$<BOOL:${ARG_ONLY_PARTS}>>
    CBAR_RTL_HAS_TRACE=$<BOOL:${ARG_TRACE}> CBAR_RTL_HAS_COVERAGE=$<BOOL:${ARG_COVERAGE}>
    CBAR_RTL_HAS_FULL_TOP=$<BOOL:${ARG_FULL_TOP}>)

  cbar_rtl_options(${library})

  # Assertions name their files as Verilator was given them, so those of the project are given from its root.
  string(REPLACE "${PROJECT_SOURCE_DIR}/" "" file_list ${ARG_DIR}/cbar.f)
  # With its DFG pass, Verilator makes slower code of the large top.
  set(verilator_arguments --assert -O3 -fno-dfg --output-split 0 -Wno-fatal -Wno-MULTITOP ${parameters}
      -DCBAR_LANES=${ARG_LANES} -DCBAR_WARPS=${ARG_WARPS} -DCBAR_SLOTS=${ARG_SLOTS}
      -DCBAR_BLOCK_WARPS=${ARG_BLOCK_WARPS} tb/env/rtl/cbar.vlt)
  set(design -F ${file_list} tb/env/rtl/cbar_inspector.sv)
  if(ARG_TRACE)
    list(APPEND verilator_arguments --trace --trace-structs --no-trace-params)
  endif()
  if(ARG_COVERAGE)
    list(APPEND verilator_arguments --coverage-line)
    target_compile_definitions(${library} PRIVATE VM_COVERAGE=1)
  endif()
  if(ARG_TOGGLES)
    list(APPEND verilator_arguments --coverage-toggle)
  endif()
  set(verilator_inputs ${ARG_DEPENDS})
  if(NOT ARG_DEPENDS)
    file(GLOB verilator_inputs CONFIGURE_DEPENDS ${ARG_DIR}/*.sv ${ARG_DIR}/*.svh ${ARG_DIR}/cbar.f)
  endif()
  list(APPEND verilator_inputs ${adapters}/cbar.vlt ${adapters}/cbar_inspector.sv)

  set(optimization -O1)
  if(ARG_QUICK)
    set(optimization -O0)
    target_compile_options(${library} PRIVATE -O0)
  endif()
  if(NOT ARG_ONLY_TOP)
    target_sources(${library} PRIVATE ${adapters}/parts_engine.cpp)
    cbar_rtl_add_model(${library} cbar_interconnect cbar_interconnect)
    cbar_rtl_add_model(${library} cbar_link cbar_link)
  endif()
  if(NOT ARG_ONLY_TOP OR ARG_SHELLS OR ARG_FULL_TOP)
    cbar_rtl_add_model(${library} cbar_unit cbar_unit)
  endif()

  set(stages -GUpStages=64'h${ARG_UP_STAGES} -GDownStages=64'h${ARG_DOWN_STAGES})
  if(NOT ARG_ONLY_PARTS AND NOT ARG_SHELLS)
    target_sources(${library} PRIVATE ${adapters}/flat_top.cpp)
    cbar_rtl_add_model(${library} cbar_top cbar_top -GSms=${ARG_TOP_SMS} ${stages})
  endif()
  if(ARG_SHELLS OR ARG_FULL_TOP)
    cbar_rtl_add_shell(${library})
  endif()
  if(ARG_SHELLS)
    target_sources(${library} PRIVATE ${adapters}/shelled_top.cpp)
    cbar_rtl_add_model(${library} cbar_top cbar_top -GSms=${ARG_TOP_SMS} ${stages})
  endif()
  if(ARG_FULL_TOP)
    target_sources(${library} PRIVATE ${adapters}/full_top.cpp)
    cbar_rtl_add_model(${library} cbar_full_top cbar_top -GSms=16 ${stages})
  endif()
endfunction()
