// A device for the harness's tests, with short ways to launch the kernels of this folder and of the silicon corpus.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tb/harness/gpu/gpu.h"

namespace cbar {

using Words = std::vector<std::uint32_t>;

// A launch of a kernel that takes a buffer and a number.
struct TestKernel {
  std::string name;
  std::uint32_t grid = 1;
  std::uint32_t block = 32;
  std::uint32_t n = 0;
  std::uint32_t cluster = 0;  // Zero for none.
  std::string file = "harness/gpu/kernels";
  std::string buffer = "out";  // Made on first use.
};

TestKernel corpus_kernel(const std::string& file, TestKernel kernel);

// What the H100 wrote in a case of the corpus.
Words recorded(const std::string& name);

GpuConfig with_sms(unsigned sms);

class Rig {
 public:
  static constexpr std::uint32_t kBufferWords = 8192;

  // On the cycle-accurate model, so make every Rig of a test before running one.
  explicit Rig(const GpuConfig& config = {}, GpuOptions options = {});
  Rig(std::unique_ptr<Engine> engine, const GpuConfig& config, GpuOptions options);

  LaunchRequest request(const TestKernel& kernel);
  LaunchId submit(const TestKernel& kernel) { return gpu.submit(request(kernel)); }

  GpuStop run(Cycle until = kNever);
  GpuStop advance(Cycle until);
  GpuStop run(const TestKernel& kernel);

  Words words(std::size_t count, const std::string& buffer = "out") const;
  bool wrote_as_recorded(const std::string& name, const std::string& buffer = "out") const;
  LaunchState state(LaunchId id) const { return gpu.launch(id).state; }
  const LaunchStatistics& statistics(LaunchId id = {}) const { return gpu.launch(id).statistics; }

  std::unique_ptr<Engine> engine;
  Gpu gpu;
};

// Where and when blocks came and went.
class StayLog : public GpuObserver {
 public:
  struct Stay {
    LaunchId launch{};
    std::uint32_t block = 0;
    SmId sm{};
    SlotId slot{};
    Cycle from = 0;
    Cycle to = kNever;
    bool preempted = false;
    bool had_copies = false;
  };

  explicit StayLog(Gpu& gpu) { gpu.add_observer(*this); }
  void block_placed(const BlockRun& block, Cycle now) override;
  void block_left(const BlockRun& block, bool preempted, Cycle now) override;

  unsigned resident_at(Cycle cycle) const;

  std::vector<Stay> stays;
};

}  // namespace cbar
