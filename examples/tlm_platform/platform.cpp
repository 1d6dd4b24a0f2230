// Four cores, each a block of one warp on its own SM, work for different times and meet at the cluster barrier. Then
// they tell core 0 through an mbarrier that they are done, and core 0 makes a mistake, which raises the interrupt.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <tlm_utils/simple_initiator_socket.h>

#include <cstddef>
#include <iostream>

#include "ram.h"
#include "sc_models/ports/names.h"
#include "sc_models/registers/register_map.h"
#include "sc_models/tlm/tlm_barrier.h"
#ifdef WITH_RTL
#include "tb/env/engines/engines.h"
#endif

namespace {

using cbar::BarrierMap;
using cbar::Opcode;
using cbar::SmId;

constexpr unsigned kCores = 4;
constexpr std::uint64_t kSharedBytes = 0x1000;
constexpr cbar::LaneMask kAllLanes = 0xffffffff;
constexpr cbar::WarpId kWarp{0};
constexpr cbar::HardwareSizes kSizes{.sms = kCores, .links = kCores};

#ifdef WITH_RTL
auto hardware() { return cbar::make_engine({.kind = cbar::EngineKind::kRtl, .sizes = kSizes, .assembled = true}); }
#else
auto hardware() { return kSizes; }  // For the built-in tlm engine.
#endif

class Platform : public sc_core::sc_module {
 public:
  explicit Platform(const sc_core::sc_module_name& name) : sc_module(name) {
    socket_.bind(barrier_.bus);
    barrier_.memory.bind(shared_.socket);
    barrier_.interrupt.bind(interrupt_);
    for (unsigned core = 0; core < kCores; ++core) sc_core::sc_spawn([this, core] { run_core(core); });
    sc_core::sc_spawn([this] { handle_interrupt(); });
  }

  bool went_as_planned() const { return in_step_ == kCores && all_reported_ && saw_fault_; }

 private:
  void run_core(unsigned core) {
    const auto sm = static_cast<SmId>(core);
    const cbar::BlockPlace place{
        .rank = static_cast<cbar::Rank>(core), .cluster_size = kCores, .group_size = 1, .warps = 1};
    const cbar::Command launch{.kind = cbar::CommandKind::kLaunch, .place = place, .data = kAllLanes};
    write(cbar::window_address(sm, cbar::SlotId{0}), cbar::to_request(launch, core * kSharedBytes));
    wait_until_running(sm);
    if (core == 0) run(sm, {.opcode = Opcode::kMbarInit, .count = kCores - 1});

    wait(100 * (core + 1), sc_core::SC_NS);
    ++worked_;
    run(sm, {.opcode = Opcode::kClusterArrive});
    run(sm, {.opcode = Opcode::kClusterWait});
    if (worked_ == kCores) ++in_step_;
    log() << "core " << core << " has passed the cluster barrier\n";

    wait(100 * core, sc_core::SC_NS);
    if (core != 0) {
      run(sm, {.opcode = Opcode::kMbarArrive, .rank = cbar::Rank{0}, .count = 1});
      return;
    }
    all_reported_ = run(sm, {.opcode = Opcode::kMbarTryWait, .value = 10'000}) == 1;
    log() << "core 0 has heard from the others\n";
    wait(100, sc_core::SC_NS);
    run(sm, {.opcode = Opcode::kClusterWait});
  }

  void handle_interrupt() {
    write<std::uint32_t>(BarrierMap::kIntrEnable.offset, BarrierMap::kIntrEnableFault.mask());
    wait(interrupt_.posedge_event());
    const auto fault = read<std::uint32_t>(BarrierMap::kFault.offset);
    const auto kind = static_cast<cbar::FaultKind>(BarrierMap::kFaultKind.extract(fault));
    log() << "interrupt: " << cbar::name(kind) << " on SM " << BarrierMap::kFaultSm.extract(fault) << '\n';
    saw_fault_ = kind == cbar::FaultKind::kWaitWithoutArrive;
  }

  // Issues an operation for all lanes, sleeps until they may go on, and returns its result.
  std::uint32_t run(SmId sm, cbar::Operation operation) {
    operation.lanes = kAllLanes;
    write(cbar::window_address(sm, kWarp), cbar::to_request(operation));
    wait_until_running(sm);
    return read<std::uint32_t>(cbar::window_address(sm, kWarp) + offsetof(cbar::WarpWindow, results));
  }

  void wait_until_running(SmId sm) {
    for (;;) {
      cbar::LaneMask stopped = 0;
      const std::uint64_t address = cbar::window_address(sm, kWarp) + offsetof(cbar::WarpWindow, stopped);
      const sc_core::sc_time delay = transport(tlm::TLM_READ_COMMAND, address, stopped);
      if (stopped == 0) return wait(delay);
      // No time may pass between the read and this wait, or the event could be missed.
      wait(barrier_.woken(sm, kWarp));
    }
  }

  template <class Value>
  Value read(std::uint64_t address) {
    Value value{};
    wait(transport(tlm::TLM_READ_COMMAND, address, value));
    return value;
  }

  template <class Value>
  void write(std::uint64_t address, Value value) {
    wait(transport(tlm::TLM_WRITE_COMMAND, address, value));
  }

  // Returns the annotated delay.
  template <class Value>
  sc_core::sc_time transport(tlm::tlm_command command, std::uint64_t address, Value& value) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload.set_data_length(sizeof value);
    payload.set_streaming_width(sizeof value);
    sc_core::sc_time delay;
    socket_->b_transport(payload, delay);
    if (payload.is_response_error()) SC_REPORT_ERROR("platform", payload.get_response_string().c_str());
    return delay;
  }

  static std::ostream& log() { return std::cout << sc_core::sc_time_stamp() << ": "; }

  tlm_utils::simple_initiator_socket<Platform> socket_{"socket"};
  cbar::TlmBarrier barrier_{"barrier", hardware(), sc_core::sc_time(1, sc_core::SC_NS)};
  Ram shared_{"shared", kCores* kSharedBytes};
  sc_core::sc_signal<bool> interrupt_{"interrupt"};
  unsigned worked_ = 0;
  unsigned in_step_ = 0;
  bool all_reported_ = false;
  bool saw_fault_ = false;
};

}  // namespace

int sc_main(int /*argc*/, char* /*argv*/[]) {
  Platform platform("platform");
  sc_core::sc_start();
  return platform.went_as_planned() ? 0 : 1;
}
