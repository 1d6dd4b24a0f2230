#include "sc_models/ports/simulate.h"

#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <pthread.h>

#include <exception>
#include <stdexcept>
#include <systemc>

// Null unless the program has AddressSanitizer.
extern "C" [[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom, std::size_t size);
extern "C" [[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** bottom, std::size_t* size);

namespace cbar {
namespace {

// SystemC leaves AddressSanitizer with the bounds of a process's stack. An exception on the caller's own stack would
// then leave its frames poisoned.
void tell_sanitizer_of_own_stack() {
  pthread_attr_t thread;
  if (__sanitizer_start_switch_fiber == nullptr || pthread_getattr_np(pthread_self(), &thread) != 0) return;
  void* bottom = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&thread, &bottom, &size);
  pthread_attr_destroy(&thread);
  void* fake_stack = nullptr;
  __sanitizer_start_switch_fiber(&fake_stack, bottom, size);
  __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
}

}  // namespace

void simulate(const std::function<void()>& body) {
  sc_core::sc_spawn_options options;
  options.set_stack_size(kThreadStackBytes);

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
  tell_sanitizer_of_own_stack();
  if (thrown) std::rethrow_exception(thrown);
  if (!finished) throw std::logic_error("the simulation ran out of events before its main process had finished");
}

}  // namespace cbar
