# The pairs of faulty and mended kernels, and the silicon corpus, which has no race.
function(cbar_races_test name)
  add_test(NAME races.${name}
           COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/verif/silicon/check.py $<TARGET_FILE:cbar> ${ARGN})
  set_tests_properties(races.${name} PROPERTIES TIMEOUT 900)
endfunction()

set(pairs --corpus ${CMAKE_CURRENT_SOURCE_DIR})
foreach(engine lockstep tlm)
  cbar_races_test(${engine} ${pairs} --engine ${engine} -- --races)
endforeach()
cbar_races_test(random_schedule ${pairs} --engine model -- --races --schedule random --seed 2)
cbar_races_test(preempted ${pairs} --engine model -- --races --preempt-every 300)
cbar_races_test(silicon --types result --engine model -- --races)
cbar_program_test(races)
cbar_test(faulty_engine SOURCES faulty_engine_test.cpp ../gpu/rig.cpp LINKS cbar::races cbar::barrier)
