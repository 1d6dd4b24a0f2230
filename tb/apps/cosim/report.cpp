#include "tb/apps/cosim/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tb/apps/diagnosis/faults.h"
#include "tb/apps/diagnosis/wording.h"
#include "tb/apps/report/json_report.h"

namespace cbar {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kJobsToExplain = 8;

// What may have led the firmware to fail: the last jobs that are not done.
std::vector<std::string> explain_jobs(const Gpu& gpu, const std::vector<JobRecord>& jobs) {
  std::vector<std::string> notes;
  for (auto job = jobs.rbegin(); job != jobs.rend() && notes.size() < kJobsToExplain; ++job) {
    if (job->launch && gpu.launch(*job->launch).state == LaunchState::kFinished) continue;
    notes.insert(notes.begin(), describe_job(gpu, *job));
  }
  return notes;
}

// The source lines of the place and of the calls, innermost first.
std::vector<SourceFrame> backtrace(const CosimResult& result, const FirmwareImage& firmware, const DebugInfo& debug) {
  std::vector<std::uint32_t> addresses = result.callers;
  addresses.insert(addresses.begin(), result.pc);
  std::vector<SourceFrame> frames;
  for (const std::uint32_t address : addresses) {
    for (SourceFrame& frame : debug.source(address)) {
      if (frame.function.empty()) frame.function = firmware.symbolic(address);
      frames.push_back(std::move(frame));
    }
  }
  return frames;
}

}  // namespace

std::string describe_job(const Gpu& gpu, const JobRecord& job) {
  std::string cause = job.refusal;
  std::ranges::replace(cause, '\n', ' ');  // A note is one line.
  for (const GpuFault& fault : gpu.faults()) {
    if (cause.empty() && fault.launch == job.launch) cause = diagnose(gpu, fault).message;
  }
  return fmt::format("job {} ({}) is {}{}{}", job.job, job.kernel, job.state, cause.empty() ? "" : ": ", cause);
}

CosimReport::CosimReport(const CosimResult& result, const FirmwareImage& firmware, const DebugInfo& debug,
                         const Gpu& gpu, EngineKind engine, std::uint64_t seed)
    : result_(result), firmware_(firmware), debug_(debug) {
  run_ = make_report(gpu, {}, {}, false);
  run_.status = result.outcome.status;
  run_.engine = engine;
  run_.seed = seed;
  run_.cycles = result.cycles;

  // A kernel's fault is the firmware's to handle, so there may be many, and a success in spite of them.
  run_.faults.clear();
  for (const GpuFault& fault : gpu.faults()) run_.faults.push_back(diagnose(gpu, fault));
  if (run_.status == RunStatus::kSuccess) return;
  std::vector<std::string> notes = explain_jobs(gpu, result.jobs);
  std::string place = fmt::format("in cycle {}, pc is {}", with_commas(result.cycles), firmware.describe(result.pc));
  for (const std::uint32_t call : result.callers) place += ", from " + firmware.symbolic(call);
  std::vector<std::string> lines = {place};
  for (const SourceFrame& frame : backtrace(result, firmware, debug)) {
    lines.push_back(fmt::format("in {}, at {}:{}", frame.function, frame.file, frame.line));
  }
  notes.insert(notes.begin(), lines.begin(), lines.end());
  run_.faults.push_back(
      {.kind = result.outcome.kind, .message = result.outcome.message, .cycle = result.cycles, .notes = notes});
}

std::string CosimReport::text() const {
  if (run_.status != RunStatus::kSuccess) return render(run_.faults.back(), "error", false);
  std::string text;
  for (const JobRecord& job : result_.jobs) {
    if (!job.launch) text += fmt::format("note: job {} ({}) was refused: {}\n", job.job, job.kernel, job.refusal);
  }
  return text + fmt::format("{}: {}, {}, {}, {}{}\n", name(run_.engine), counted(run_.cycles, "cycle"),
                            counted(result_.instructions, "firmware instruction"), counted(result_.jobs.size(), "job"),
                            counted(run_.totals.barrier_operations, "barrier operation"),
                            run_.engine == EngineKind::kLockstep ? "; model and RTL agreed on every cycle" : "");
}

std::string CosimReport::json() const {
  Json jobs = Json::array();
  for (const JobRecord& job : result_.jobs) {
    jobs.push_back({{"job", job.job},
                    {"kernel", job.kernel},
                    {"state", job.state},
                    {"refusal", job.launch ? Json() : Json(job.refusal)}});
  }
  Json frames = Json::array();
  for (const SourceFrame& frame : backtrace(result_, firmware_, debug_)) {
    frames.push_back({{"function", frame.function}, {"file", frame.file}, {"line", frame.line}});
  }
  const Json place = {{"pc", result_.pc}, {"symbol", firmware_.symbolic(result_.pc)}, {"backtrace", frames}};
  Json json = report_as_object(run_);
  if (run_.status != RunStatus::kSuccess) json["faults"].back()["place"] = place;
  json["firmware"] = {{"instructions", result_.instructions}, {"place", place}, {"jobs", jobs}};
  return json_file_text(json);
}

}  // namespace cbar
