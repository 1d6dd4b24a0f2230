// The device as a CUDA program sees it: it answers the requests of our libcuda and libcudart with a Gpu.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "tb/harness/gpu/gpu.h"
#include "tb/harness/runtime/protocol.h"

namespace cbar::cuda {

struct DeviceOptions {
  std::string program;  // For the names of its modules.
  PreemptionKind preemption = PreemptionKind::kBlock;

  // Lets the Gpu run for a while, and at most until a launch ends. False if the simulation is over.
  std::function<bool()> advance;

  std::function<void(std::string_view)> note;  // Is told why a launch is refused.
};

class Device {
 public:
  Device(Gpu& gpu, DeviceOptions options);
  ~Device();

  // For kMemoryVariable.
  std::string shared_file() const;

  // After a fault that a GPU would report, every request gets its error. After any other end of the simulation there
  // is no reply. Throws PtxError or Unsupported.
  std::optional<Reply> serve(const Request& request, std::string data);

  // Whether the program has ordered two of its launches.
  bool precedes(LaunchId earlier, LaunchId later) const;

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace cbar::cuda
