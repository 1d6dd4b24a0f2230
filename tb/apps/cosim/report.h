// Tells how a co-simulation has ended: in words, and as the JSON of `cbar run` with a member for the firmware.
#pragma once

#include <string>

#include "tb/apps/cosim/debug_info.h"
#include "tb/apps/cosim/firmware_image.h"
#include "tb/apps/cosim/outcome.h"

namespace cbar {

// "job 3 (ring) is faulted: ..."
std::string describe_job(const Gpu& gpu, const JobRecord& job);

class CosimReport {
 public:
  // It refers to its first four arguments.
  CosimReport(const CosimResult& result, const FirmwareImage& firmware, const DebugInfo& debug, const Gpu& gpu,
              EngineKind engine, std::uint64_t seed);

  std::string text() const;
  std::string json() const;

 private:
  const CosimResult& result_;
  const FirmwareImage& firmware_;
  const DebugInfo& debug_;
  RunReport run_;
};

}  // namespace cbar
