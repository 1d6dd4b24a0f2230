# Run with -P. Copies the RTL in FROM to TO, and plants a bug in the copy: a barrier without a count opens when one
# warp has yet to arrive.
set(right "assign all_wait = (others & ~waiters) == '0;")
set(wrong "assign all_wait = $countones(others & ~waiters) <= 1;")

file(READ ${FROM}/cbar_named_barriers.sv real)
string(REPLACE "${right}" "${wrong}" patched "${real}")
if(patched STREQUAL real)
  message(FATAL_ERROR "cbar_named_barriers.sv no longer has the line \"${right}\"; update ${CMAKE_CURRENT_LIST_FILE}")
endif()
file(REMOVE_RECURSE ${TO})
file(COPY ${FROM}/ DESTINATION ${TO})
file(WRITE ${TO}/cbar_named_barriers.sv "${patched}")
