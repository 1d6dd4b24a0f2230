# cbar exec: the libraries that a CUDA program loads in place of NVIDIA's, and the device that answers them.
find_package(PkgConfig REQUIRED)
pkg_check_modules(CONTAINERS QUIET IMPORTED_TARGET libzstd liblz4 libelf)
cbar_require("${CONTAINERS_FOUND}" "zstd, LZ4 and libelf" "libzstd-dev liblz4-dev libelf-dev")

cbar_library(runtime
  SOURCES allocations.cpp device.cpp device_properties.cpp fat_binary.cpp host_program.cpp modules.cpp protocol.cpp
          streams.cpp
  LINKS cbar::gpu PRIVATE_LINKS PkgConfig::CONTAINERS fmt::fmt)

# They are loaded by other people's programs, so they are never sanitized.
function(cbar_cuda_library name file version)
  add_library(${name} SHARED ${ARGN})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME ${file} SOVERSION ${version}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/cbar)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${name} PRIVATE -fno-sanitize=all)
  target_link_options(${name} PRIVATE -fno-sanitize=all)
  cbar_warnings(${name})
  cbar_unity(${name} library ${ARGN})
  add_dependencies(cbar_runtime ${name})
  install(TARGETS ${name} LIBRARY DESTINATION lib/cbar NAMELINK_SKIP)
endfunction()

cbar_cuda_library(cbar_libcuda cuda 1 library/client.cpp library/driver_api.cpp library/error_texts.cpp
                  library/graph.cpp library/lookup.cpp library/tensor_map_api.cpp protocol.cpp)
cbar_cuda_library(cbar_libcudart cudart 13 library/graph_api.cpp library/registry.cpp library/runtime_api.cpp)
target_link_libraries(cbar_libcuda PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(cbar_libcudart PRIVATE cbar_libcuda)
set_target_properties(cbar_libcudart PROPERTIES INSTALL_RPATH $ORIGIN)
target_link_options(cbar_libcudart PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/library/libcudart.map)

# With --default-stream per-thread, nvcc adds a suffix to these. They still get the legacy stream, which only orders more.
set(ptds Memcpy Memcpy2D MemcpyToSymbol MemcpyFromSymbol Memset Memset2D)
set(ptsz MemcpyAsync Memcpy2DAsync MemcpyToSymbolAsync MemcpyFromSymbolAsync MemsetAsync Memset2DAsync MallocAsync FreeAsync
         MemPrefetchAsync LaunchKernel LaunchKernelExC LaunchCooperativeKernel LaunchHostFunc StreamSynchronize StreamQuery
         StreamWaitEvent StreamAddCallback StreamBeginCapture StreamEndCapture StreamIsCapturing EventRecord GraphLaunch
         GetDriverEntryPoint GetDriverEntryPointByVersion)
foreach(suffix ptds ptsz)
  foreach(name IN LISTS ${suffix})
    target_link_options(cbar_libcudart PRIVATE LINKER:--defsym=cuda${name}_${suffix}=cuda${name})
  endforeach()
endforeach()
target_link_options(cbar_libcudart PRIVATE LINKER:--defsym=__cudaLaunchKernel_ptsz=cudaLaunchKernel)
