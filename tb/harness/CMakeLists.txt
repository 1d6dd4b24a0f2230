# What runs CUDA on an engine.
add_subdirectory(ptx)
add_subdirectory(gpu)
add_subdirectory(races)
if(CBAR_TOOLS)
  add_subdirectory(runtime)
endif()

# Programs may also include these headers as "sc_models/gpu/..." and "sc_models/ptx/...".
set(aliases ${CMAKE_CURRENT_BINARY_DIR}/aliases)
file(GLOB_RECURSE headers RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} gpu/*.h ptx/*.h)
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT ${aliases}/sc_models/${header} CONTENT "#include \"tb/harness/${header}\"\n")
endforeach()
target_include_directories(cbar_ptx INTERFACE $<BUILD_INTERFACE:${aliases}>)
