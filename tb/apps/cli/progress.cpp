#include "tb/apps/cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "tb/apps/diagnosis/wording.h"

namespace cbar {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";

}  // namespace

ProgressLine::ProgressLine(bool wanted) : enabled_(wanted && isatty(STDERR_FILENO) != 0) {}

void ProgressLine::update(const Gpu& gpu) {
  if (!enabled_ || Clock::now() < next_) return;
  next_ = Clock::now() + std::chrono::milliseconds(200);
  std::uint64_t blocks = 0;
  std::uint64_t finished = 0;
  std::uint64_t instructions = 0;
  for (std::uint32_t id = 0; id < gpu.launch_count(); ++id) {
    const LaunchRun& launch = gpu.launch(LaunchId{id});
    blocks += launch.request.grid.volume();
    finished += launch.statistics.clusters_finished * launch.plan.cluster_blocks;
    instructions += launch.statistics.warp_instructions;
  }
  const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
  const std::string line = fmt::format("{}{:.0f} s: cycle {}, {} of {} done, {:.2f} M instructions/s", kEraseLine,
                                       seconds, with_commas(gpu.now()), with_commas(finished), counted(blocks, "block"),
                                       static_cast<double>(instructions) / seconds / 1e6);
  std::fputs(line.c_str(), stderr);
  shown_ = true;
}

void ProgressLine::erase() {
  if (shown_) std::fputs(kEraseLine, stderr);
  shown_ = false;
}

}  // namespace cbar
