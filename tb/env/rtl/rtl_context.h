// The simulation context of one engine's Verilated objects: their random start, their time, their trace and coverage.
// It turns a failed assertion into a CheckFailure.
#pragma once

#include <verilated.h>
#include <verilated_vcd_c.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tb/env/rtl/rtl_engine.h"

namespace cbar {

class RtlContext : public VerilatedContext {
 public:
  std::map<std::string, void*> behind_shells;  // Units, by the names of their shells.

  explicit RtlContext(const RtlOptions& options);
  ~RtlContext();

  // The context of the engine that is being evaluated.
  static RtlContext& current() { return static_cast<RtlContext&>(*Verilated::threadContextp()); }

  // Call this before evaluating anything, because a process may have several engines.
  void enter(Cycle cycle) {
    Verilated::threadContextp(this);
    cycle_ = cycle;
  }

  // Models are connected to the trace at the first `record`, when all exist: newer releases of Verilator ignore one
  // that is made after another has been connected.
  using TraceConnector = std::function<void(VerilatedVcdC&)>;
  void connect_to_trace(TraceConnector connector) { trace_connectors_.push_back(std::move(connector)); }

  // Adds all signals to the trace, as they are so many half cycles into the cycle that was entered.
  void record(unsigned half_cycles) {
    if (trace_) dump(2 * cycle_ + half_cycles);
  }

  // Ends the trace and writes the coverage. The models must still exist.
  void finish();

  void print(const std::string& text);
  [[noreturn]] void fail(const std::string& file, int line, const std::string& reason);

 private:
  void dump(std::uint64_t time);

  std::string trace_file_;
  std::string coverage_file_;
  std::unique_ptr<VerilatedVcdC> trace_;
  std::vector<TraceConnector> trace_connectors_;
  std::uint64_t next_dump_ = 0;
  std::string assertion_;  // The hierarchical name of the one that is failing.
  Cycle cycle_ = 0;
};

}  // namespace cbar
