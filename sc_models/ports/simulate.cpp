#include "sc_models/ports/simulate.h"

#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <exception>
#include <stdexcept>
#include <systemc>

// The SystemC library refers to sc_main even in a program that has a main of its own.
extern "C" [[gnu::weak]] int sc_main(int /*argc*/, char* /*argv*/[]) { return 1; }

namespace cbar {

void simulate(const std::function<void()>& body) {
  // The body may be a whole program, so it gets a main thread's stack.
  constexpr int kStackBytes = 8 << 20;
  sc_core::sc_spawn_options options;
  options.set_stack_size(kStackBytes);

  bool finished = false;
  std::exception_ptr thrown;
  sc_core::sc_spawn(
      [&] {
        try {
          body();
        } catch (...) {
          thrown = std::current_exception();
        }
        finished = true;
        sc_core::sc_pause();
      },
      nullptr, &options);
  sc_core::sc_start();
  if (thrown) std::rethrow_exception(thrown);
  if (!finished) throw std::logic_error("the simulation ran out of events before its main process had finished");
}

}  // namespace cbar
