// The GDB server, on a processor that never leaves its first instruction. Each line of an input is a packet.
#include <fmt/core.h>

#include <numeric>
#include <sstream>

#include "sc_models/ports/simulate.h"
#include "tb/apps/cosim/bus.h"
#include "tb/apps/cosim/gdb_server.h"
#include "tb/apps/cosim/memory.h"
#include "tb/env/files/files.h"
#include "verif/fuzz/target.h"

namespace cbar {
namespace {

class HeldProcessor : private Debugger {
 public:
  HeldProcessor() {
    processor_.socket.bind(bus_.initiators);
    bus_.map(0x8000'0000, ram_.bytes().size(), ram_.socket);
    processor_.timer_interrupt(low_);
    processor_.software_interrupt(low_);
    processor_.external_interrupt(low_);
    processor_.real_time = [](Cycle now) { return now; };
    processor_.debugger = this;
    simulate([] {});
  }

  void debug(GdbConnection& connection) {
    GdbServer server(connection, processor_, end_, [](const std::string& command) { return command; });
    while (processor_.debugger != nullptr) {
      processor_.debugger->serve();
      if (processor_.debugger != nullptr) processor_.debugger->stops_before(processor_.pc(), {});
    }
    processor_.observers.clear();
  }

 private:
  bool wants_attention() override { return false; }
  bool stops_asleep() override { return true; }
  bool stops_before(std::uint32_t /*pc*/, Instruction /*instruction*/) override { return true; }
  void serve() override { sc_core::wait(never_); }

  FirmwareImage firmware_{read_file(CBAR_SOURCE_DIR "/verif/apps/cosim/released/demo.elf", 1 << 20)};
  CosimEnd end_;
  Processor processor_{"processor", firmware_, end_};
  TlmBus bus_{"bus"};
  TlmMemory ram_{"ram", 16 << 20};
  sc_core::sc_signal<bool> low_;
  sc_core::sc_event never_;
};

}  // namespace

void fuzz(const std::string& input) {
  static auto* const processor = new HeldProcessor;  // SystemC elaborates once, and never ends.
  std::string packets;
  std::istringstream lines(input);
  for (std::string line; std::getline(lines, line);) {
    packets += fmt::format("${}#{:02x}", line, std::accumulate(line.begin(), line.end(), 0U) & 0xff);
  }
  if (std::freopen(as_file(packets).c_str(), "r", stdin) == nullptr ||
      std::freopen("/dev/null", "w", stdout) == nullptr)
    throw std::logic_error("the packets cannot be put on the standard streams");
  GdbConnection connection(std::nullopt);
  processor->debug(connection);
}

}  // namespace cbar
