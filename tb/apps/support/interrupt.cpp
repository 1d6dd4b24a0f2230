#include "tb/apps/support/interrupt.h"

#include <csignal>
#include <initializer_list>

namespace cbar {
namespace {

// A signal handler has no other way to speak.
volatile std::sig_atomic_t signalled = 0;

// Two are not enough, because timeout(1) signals both the process and its group.
void note_signal(int number) {
  signalled = signalled + 1;
  if (signalled < 3) return;
  std::signal(number, SIG_DFL);
  std::raise(number);
}

// A signal that the parent ignores, as nohup does, stays ignored.
void handle_signals(void (*handler)(int)) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction old = {};
    sigaction(number, nullptr, &old);
    if (old.sa_handler != SIG_IGN) sigaction(number, &action, nullptr);
  }
}

}  // namespace

InterruptWatch::InterruptWatch() {
  signalled = 0;
  handle_signals(note_signal);
}

InterruptWatch::~InterruptWatch() { handle_signals(SIG_DFL); }

bool InterruptWatch::interrupted() const { return signalled != 0; }

}  // namespace cbar
