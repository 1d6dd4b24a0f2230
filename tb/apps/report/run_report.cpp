#include "tb/apps/report/run_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "tb/apps/diagnosis/faults.h"
#include "tb/apps/diagnosis/stalls.h"
#include "tb/apps/diagnosis/wording.h"

namespace cbar {
namespace {

void add_to(LaunchStatistics& totals, const LaunchStatistics& launch) {
  totals.warp_instructions += launch.warp_instructions;
  totals.barrier_operations += launch.barrier_operations;
  totals.preemptions += launch.preemptions;
  totals.preemption_cycles += launch.preemption_cycles;
  totals.longest_preemption = std::max(totals.longest_preemption, launch.longest_preemption);
}

// A periodic launch is due at its start, even if its last repeat holds it up.
LaunchReport judge_launch(const LaunchRun& launch, std::optional<Cycle> allowed, Cycle now) {
  const Cycle due = launch.request.start != 0 ? launch.request.start : launch.statistics.arrived;
  if (!allowed || due == kNever) return {&launch};
  return {&launch, due + *allowed, std::min(launch.statistics.ended, now) > due + *allowed};
}

std::optional<Diagnostic> judge_deadlines(const std::vector<LaunchReport>& launches) {
  const auto is_late = [](const LaunchReport& launch) { return launch.late; };
  const auto first = std::find_if(launches.begin(), launches.end(), is_late);
  if (first == launches.end()) return std::nullopt;
  const Cycle deadline = first->deadline.value_or(0);
  Diagnostic missed{.kind = "deadline_missed",
                    .message = fmt::format("{} had not ended by its deadline, cycle {}", launch_name(*first->run),
                                           with_commas(deadline)),
                    .cycle = deadline,
                    .help = "give the launch a higher priority, and preemption = \"instruction\""};
  if (const auto late = std::count_if(first, launches.end(), is_late); late > 1) {
    missed.notes.push_back(fmt::format("{} launches were late in all", late));
  }
  return missed;
}

std::optional<Diagnostic> judge_buffer(const LoadedBuffer& buffer, Cycle now) {
  const BufferSpec& spec = buffer.spec;
  std::uint64_t wrong = 0;
  std::string first;
  for (std::uint64_t i = 0; i < spec.count; ++i) {
    const std::uint64_t found = spec.type.load(buffer.bytes, i);
    const std::uint64_t wanted = spec.type.load(buffer.expected, i);
    if (spec.type.matches(found, wanted, spec.tolerance) || wrong++ != 0) continue;
    first = fmt::format("{}[{}] is {}, but {} is expected", spec.name, i, spec.type.format(found),
                        spec.type.format(wanted));
  }
  if (wrong == 0) return std::nullopt;
  return Diagnostic{.kind = "wrong_output",
                    .message = first,
                    .cycle = now,
                    .notes = {fmt::format("wrong in {} of {}", with_commas(wrong), counted(spec.count, "element"))}};
}

// A checker's message may go on in further lines, with what it expected and what it saw.
Diagnostic describe_mismatch(const std::string& message, Cycle cycle) {
  Diagnostic mismatch{
      .kind = "mismatch", .cycle = cycle, .help = "--vcd FILE --vcd-last 100 shows the cycles before it"};
  std::istringstream lines(message);
  std::getline(lines, mismatch.message);
  for (std::string line; std::getline(lines >> std::ws, line);) mismatch.notes.push_back(line);
  return mismatch;
}

}  // namespace

ExitStatus exit_status(RunStatus status) {
  using enum ExitStatus;
  return std::array{kSuccess, kFault, kMismatch, kCycleLimit, kInterrupted}[index(status)];
}

RunReport make_report(const Gpu& gpu, const Workload& workload, const RunEnd& end, bool strict) {
  RunReport report{.status = end.status, .cycles = gpu.now()};
  for (const GpuFault& warning : gpu.warnings()) report.warnings.push_back(diagnose(gpu, warning));
  const bool mismatch = end.status == RunStatus::kMismatch;
  if (mismatch) {
    report.faults.push_back(describe_mismatch(end.mismatch, end.mismatch_cycle));
  } else if (!gpu.faults().empty()) {
    report.faults.push_back(diagnose(gpu, gpu.faults().front()));
  }
  // A race may be the cause of the fault that stopped the run, and a mismatch the cause of a race.
  report.faults.insert(mismatch ? report.faults.end() : report.faults.begin(), end.races.begin(), end.races.end());
  if (!end.races.empty() && end.status == RunStatus::kCycleLimit) report.status = RunStatus::kFault;

  for (std::uint32_t id = 0; id < gpu.launch_count(); ++id) {
    const LaunchRun& launch = gpu.launch(LaunchId{id});
    add_to(report.totals, launch.statistics);
    report.launches.push_back(
        judge_launch(launch, id < workload.deadlines.size() ? workload.deadlines[id] : std::nullopt, gpu.now()));
  }
  if (const auto missed = judge_deadlines(report.launches))
    (strict ? report.faults : report.warnings).push_back(*missed);

  for (const LoadedBuffer& buffer : workload.buffers) {
    BufferReport& entry = report.buffers.emplace_back(BufferReport{&buffer});
    if (buffer.expected.empty() || end.status != RunStatus::kSuccess) continue;
    const std::optional<Diagnostic> wrong = judge_buffer(buffer, gpu.now());
    entry.as_expected = !wrong;
    if (wrong) report.faults.push_back(*wrong);
  }
  if (report.status == RunStatus::kSuccess && !report.faults.empty()) report.status = RunStatus::kFault;
  return report;
}

}  // namespace cbar
