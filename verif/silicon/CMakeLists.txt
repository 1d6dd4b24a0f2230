# The corpus, through the cbar program. ./sweep runs the random schedules and preemptions with more seeds.
function(cbar_corpus_test name)
  add_test(NAME silicon.${name}
           COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check.py $<TARGET_FILE:cbar> ${ARGN})
  set_tests_properties(silicon.${name} PROPERTIES TIMEOUT 900 COST 50)
endfunction()

foreach(engine lockstep rtl model tlm)
  cbar_corpus_test(${engine} --engine ${engine})
endforeach()
cbar_corpus_test(timing --types timing --engine model --mean 0.035)
cbar_corpus_test(survey --types survey --engine model --mean 0.12 --worst 0.4)
cbar_corpus_test(mechanisms --types mechanism --engine model --mean 0.1 --worst 0.5)
cbar_corpus_test(patterns --types pattern --engine model --mean 0.06 --worst 0.3)
cbar_corpus_test(held_out_patterns --types pattern --held-out --engine model --mean 0.08 --worst 0.2)
cbar_corpus_test(detailed -- --set detail.enabled=1)
cbar_corpus_test(detailed_preempted --types result --engine model -- --set detail.enabled=1 --schedule random
                 --preempt-every 300)
cbar_corpus_test(random_schedule --types result -- --schedule random --seed 1)
cbar_corpus_test(preempted --types result -- --preempt-every 300 --seed 1)

add_test(NAME silicon.random_programs COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/random/compare.py check
                                              $<TARGET_FILE:cbar> --count 100)
