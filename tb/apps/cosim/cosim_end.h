// Why a co-simulation has ended. Any module may end it, and the first reason counts.
#pragma once

#include <exception>
#include <optional>
#include <string>
#include <systemc>
#include <utility>

#include "tb/apps/cosim/outcome.h"

namespace cbar {

class CosimEnd {
 public:
  void finish(CosimOutcome outcome) {
    if (!reached()) outcome_ = std::move(outcome);
    sc_core::sc_pause();
  }

  // The firmware has asked for the end.
  void exit(std::int64_t status) {
    if (status == 0) return finish({});
    finish({RunStatus::kFault, "firmware_exit", "the firmware ended with status " + std::to_string(status)});
  }

  // Runs the body of a thread. SystemC would turn its exception into a report, so that is kept for `outcome`.
  template <class Body>
  void guard(Body body) {
    try {
      body();
    } catch (const std::exception&) {
      if (!reached()) thrown_ = std::current_exception();
      sc_core::sc_pause();
    }
  }

  bool reached() const { return outcome_ || thrown_; }

  // Nothing while the run goes on. Throws what a thread has thrown.
  const std::optional<CosimOutcome>& outcome() const {
    if (thrown_) std::rethrow_exception(thrown_);
    return outcome_;
  }

 private:
  std::optional<CosimOutcome> outcome_;
  std::exception_ptr thrown_;
};

}  // namespace cbar
