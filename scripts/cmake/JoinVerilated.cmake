# Run with -P. Joins the C++ files that Verilator left in FOLDER, whose names are not known beforehand, into fast.cc
# (what runs every cycle) and slow.cc (the rest). The C wrapper of DPI exports is left out: engines call them directly.
file(GLOB sources ${FOLDER}/*.cpp)
list(FILTER sources EXCLUDE REGEX "__Dpi\\.cpp$")
file(WRITE ${FOLDER}/fast.cc "")
file(WRITE ${FOLDER}/slow.cc "")
foreach(source IN LISTS sources)
  file(READ ${source} text)
  if(source MATCHES "__(Slow|Syms|Trace__[0-9]+)\\.cpp$")
    file(APPEND ${FOLDER}/slow.cc "${text}")
  else()
    file(APPEND ${FOLDER}/fast.cc "${text}")
  endif()
endforeach()
