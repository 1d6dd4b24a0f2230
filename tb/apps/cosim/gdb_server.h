// Serves GDB's remote protocol for the processor. It runs inside the simulation, so the device stops when the core
// does.
#pragma once

#include <functional>
#include <string>

#include "tb/apps/cosim/gdb_connection.h"
#include "tb/apps/cosim/stop_points.h"

namespace cbar {

class GdbServer : public Debugger {
 public:
  using Monitor = std::function<std::string(const std::string& command)>;

  // The processor stops in front of its first instruction.
  GdbServer(GdbConnection& connection, Processor& processor, CosimEnd& end, Monitor monitor);

  // Tells of the end of the run. A failure is a stop first, at which the user can look around.
  void finish(const CosimOutcome& outcome, int exit_status);

 private:
  using Reply = std::optional<std::string>;  // Nothing lets the processor go on.

  bool wants_attention() override;
  bool stops_before(std::uint32_t pc, Instruction instruction) override;
  bool stops_asleep() override;
  void serve() override;

  Reply answer(std::string_view packet);
  Reply query(std::string_view packet);
  Reply resume(char action);
  Reply leave(bool kill);
  std::string read_register(unsigned number) const;
  bool write_register(unsigned number, std::string_view hex);
  bool write_registers(std::string_view hex);
  std::string set_stop_point(bool present, std::string_view arguments);
  void print(std::string_view text);

  GdbConnection& connection_;
  Processor& processor_;
  CosimEnd& end_;
  Monitor monitor_;
  StopPoints points_{processor_};
  std::string stop_;      // The reply that says why the processor has stopped; empty while it runs.
  bool awaited_ = false;  // The debugger has let the processor go on.
  bool attached_ = true;
};

}  // namespace cbar
