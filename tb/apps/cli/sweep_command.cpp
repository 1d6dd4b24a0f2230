// `cbar sweep`: one run for each value of some settings.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <list>

#include "tb/apps/cli/commands.h"
#include "tb/apps/cli/simulation.h"
#include "tb/apps/diagnosis/wording.h"
#include "tb/apps/input/settings.h"
#include "tb/apps/regress/child_process.h"
#include "tb/apps/report/sweep_report.h"
#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

constexpr std::size_t kMostPoints = 4096;

// The options of `cbar run` that can vary, besides every setting of the device.
constexpr auto kShapes = std::to_array<std::string_view>({"grid", "block", "cluster"});
constexpr auto kOtherOptions = std::to_array<std::string_view>(
    {"group", "shared", "registers", "kernel", "config", "schedule", "seed", "preemption", "preempt-every"});

[[noreturn]] void refuse_size() {
  throw InputError(fmt::format("a sweep is limited to {} runs", with_commas(kMostPoints)));
}

// FIRST..LAST or FIRST..LAST:STEP
void add_range(std::vector<std::string>& values, std::string_view text) {
  const std::size_t dots = text.find("..");
  const std::size_t colon = std::min(text.find(':', dots), text.size());
  const std::uint64_t first = parse_count(text.substr(0, dots), 0, UINT32_MAX);
  const std::uint64_t last = parse_count(text.substr(dots + 2, colon - dots - 2), first, UINT32_MAX);
  const std::uint64_t step = colon == text.size() ? 1 : parse_count(text.substr(colon + 1), 1, UINT32_MAX);
  for (std::uint64_t value = first; value <= last; value += step) {
    if (values.size() == kMostPoints) refuse_size();
    values.push_back(std::to_string(value));
  }
}

SweepAxis parse_axis(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos)
    throw InputError("expected NAME=VALUES, such as cluster=2,4,8 or latency.link=0..64:16");
  std::vector<std::string> names(kShapes.begin(), kShapes.end());
  names.insert(names.end(), kOtherOptions.begin(), kOtherOptions.end());
  for (const std::string& setting : setting_names()) names.push_back(setting);
  SweepAxis axis{.name = names[parse_choice(text.substr(0, equals), names)]};
  for (const std::string_view value : split_at_commas(std::string_view(text).substr(equals + 1))) {
    if (value.empty()) throw InputError("a value is empty");
    if (axis.name != "config" && value.find("..") != std::string_view::npos) {
      add_range(axis.values, value);
    } else {
      axis.values.emplace_back(value);
    }
  }
  return axis;
}

// Adds up the cycles for which warps are resident.
class ResidentTime : public GpuObserver {
 public:
  void block_placed(const BlockRun& block, Cycle now) override { cycles -= now * block.warps.size(); }
  void block_left(const BlockRun& block, bool /*preempted*/, Cycle now) override { cycles += now * block.warps.size(); }

  Cycle cycles = 0;  // Once all have left.
};

// What a run's process hands back, followed by a text: the costliest barrier, or why it failed.
struct Outcome {
  std::optional<RunStatus> status;  // None if it was refused.
  SweepFigures figures;
};

std::string encode(const Outcome& outcome, const std::string& text) {
  return std::string(reinterpret_cast<const char*>(&outcome), sizeof outcome) + text;
}

std::string simulate_point(RunOptions options, const InterruptWatch& watch) {
  options.quiet = true;
  options.outputs.json = kStandardOutput;  // Asks for the barriers' profile. Nothing is written.
  const Scenario scenario = scenario_for(options);
  GlobalMemory memory;
  const Workload workload = load_workload(scenario, memory);
  ResidentTime resident;
  Simulation simulation(options, scenario.config, watch, [](std::string_view /*printed*/) {});
  simulation.gpu().add_observer(resident);
  const RunReport report = simulation.run(workload, std::move(memory));

  Outcome outcome{report.status,
                  {.cycles = report.cycles,
                   .warp_cycles = resident.cycles,
                   .warp_instructions = report.totals.warp_instructions,
                   .barrier_operations = report.totals.barrier_operations}};
  for (const BarrierSite& site : report.sites) {
    outcome.figures.lost += site.cycles;
    outcome.figures.waits += site.waits;
  }
  if (!report.faults.empty()) return encode(outcome, report.faults[0].kind + ": " + report.faults[0].message);
  if (report.status != RunStatus::kSuccess)
    return encode(outcome, "it was stopped after " + counted(report.cycles, "cycle"));
  return encode(outcome, report.sites.empty() ? "" : nested_location(report.sites[0].source));
}

class Sweep {
 public:
  Sweep() { options_.engine = EngineKind::kModel; }

  std::vector<OptionGroup> groups() {
    std::vector<OptionGroup> all = launch_option_groups(options_);
    for (OptionGroup& group : all) {
      std::erase_if(group.options, [](const CommandOption& option) { return option.name == "--dump"; });
      for (CommandOption& option : group.options) {
        if (option.name == "--engine") option.help = "tlm, model (the default), rtl or lockstep";
        handlers_.emplace(option.name, option.take);
      }
    }
    const auto add_axis = [this](const std::string& text) { report_.axes.push_back(parse_axis(text)); };
    all.insert(all.begin(), {"Sweep",
                             {{"--vary", "NAME=VALUES", "A setting or an option, and its values; may be repeated",
                               add_axis, CommandOption::Times::kAny},
                              {"--csv", "FILE", "The table; - for the standard output", set_text(csv_)},
                              {"--plot", "FILE.svg", "Cycles and cycles lost, along the first --vary", set_text(plot_)},
                              {"--jobs", "J", "Runs at once (default: one a core)", set_number(jobs_, 1, kMostJobs)}}});
    return all;
  }

  ExitStatus run() {
    plan();
    const InterruptWatch watch;
    simulate_all(watch);
    for (const SweepPoint& point : report_.points) {
      if (!point.message.empty()) print(stderr, fmt::format("{}: {}\n", report_.describe(point), point.message));
    }
    print(csv_ == kStandardOutput ? stderr : stdout, sweep_as_table(report_));
    OutputWriter outputs;
    outputs.write_report(csv_, [&] { return sweep_as_csv(report_); });
    outputs.write_report(plot_, [&] { return sweep_as_svg(report_); });
    outputs.finish();
    if (watch.interrupted()) return ExitStatus::kInterrupted;
    const auto failed = std::ranges::find_if(statuses_, [](ExitStatus each) { return each != ExitStatus::kSuccess; });
    return failed == statuses_.end() ? ExitStatus::kSuccess : *failed;
  }

 private:
  RunOptions options_for(const SweepPoint& point) {
    const RunOptions given = options_;
    for (std::size_t i = 0; i < report_.axes.size(); ++i) {
      const SweepAxis& axis = report_.axes[i];
      std::string value = axis.values[point.choices[i]];
      if (std::ranges::count(kShapes, axis.name) != 0) std::ranges::replace(value, 'x', ',');
      const auto option = handlers_.find("--" + axis.name);
      option != handlers_.end() ? option->second(value) : options_.settings.push_back(axis.name + "=" + value);
    }
    return std::exchange(options_, given);
  }

  // Refuses what is wrong with the command itself, before any run. A launch that cannot run is only a row's failure.
  void plan() {
    if (report_.axes.empty()) throw InputError("--vary says what to sweep, such as --vary cluster=2,4,8");
    if (!plot_.empty() && !has_extension(plot_, ".svg")) throw InputError("--plot: the name has to end in .svg");
    std::size_t count = 1;
    for (const SweepAxis& axis : report_.axes) {
      if (std::ranges::count(report_.axes, axis.name, &SweepAxis::name) > 1) {
        throw InputError(fmt::format("--vary names {} twice; give all its values in one list", axis.name));
      }
      if ((count *= axis.values.size()) > kMostPoints) refuse_size();
    }
    report_.title = options_.input;
    std::vector<Scenario> scenarios;
    for (std::size_t number = 0; number < count; ++number) {
      SweepPoint& point = report_.points.emplace_back(SweepPoint{.status = std::string(name(RunStatus::kInterrupted))});
      std::size_t rest = number;
      for (const SweepAxis& axis : report_.axes)
        point.choices.push_back(std::exchange(rest, rest / axis.values.size()) % axis.values.size());
      with_location(report_.describe(point), [&] { scenarios.push_back(scenario_for(options_for(point))); });
    }
    statuses_.resize(count);
    check_against_inputs(scenarios);
  }

  // The first run that can be loaded tells which files are inputs. If none can, neither can the sweep run.
  void check_against_inputs(const std::vector<Scenario>& scenarios) const {
    for (const Scenario& scenario : scenarios) {
      GlobalMemory memory;
      Workload workload;
      try {
        workload = load_workload(scenario, memory);
      } catch (const std::runtime_error&) {
        if (&scenario == &scenarios.back()) throw;
        continue;
      }
      return check_outputs(options_, scenario, workload, {report_output("--csv", csv_), {"--plot", plot_}});
    }
  }

  void simulate_all(const InterruptWatch& watch) {
    constexpr std::chrono::hours kNoTimeLimit{1'000'000};  // Hangs are found within the run.
    std::list<std::pair<std::size_t, std::unique_ptr<ChildProcess>>> children;
    for (std::size_t next = 0; (next < report_.points.size() || !children.empty()) && !watch.interrupted();) {
      if (next < report_.points.size() && children.size() < jobs_) {
        const auto body = [&](ChildPulse& /*pulse*/) {
          try {
            return simulate_point(options_for(report_.points[next]), watch);
          } catch (const std::runtime_error& error) {
            return encode({}, error.what());
          }
        };
        children.emplace_back(next, std::make_unique<ChildProcess>(body, kNoTimeLimit));
        ++next;
        continue;
      }
      std::vector<ChildProcess*> running;
      for (const auto& [number, child] : children) running.push_back(child.get());
      ChildProcess::watch(running);
      children.remove_if([this](const auto& entry) { return collect(entry.first, *entry.second); });
    }
  }

  // Returns whether the child has ended.
  bool collect(std::size_t number, const ChildProcess& child) {
    if (child.state() == ChildProcess::State::kRunning) return false;
    const std::string returned = child.state() == ChildProcess::State::kReturned
                                     ? child.returned()
                                     : encode({RunStatus::kMismatch}, child.cause_of_death());
    Outcome outcome;
    std::memcpy(&outcome, returned.data(), sizeof outcome);
    SweepPoint& point = report_.points[number];
    point.status = outcome.status ? name(*outcome.status) : "refused";
    point.figures = outcome.figures;
    (point.succeeded() ? point.costliest : point.message) = returned.substr(sizeof outcome);
    statuses_[number] = outcome.status ? exit_status(*outcome.status) : ExitStatus::kBadInput;
    return true;
  }

  RunOptions options_;
  std::map<std::string, OptionHandler> handlers_;
  std::string csv_;
  std::string plot_;
  unsigned jobs_ = usable_cores();
  SweepReport report_;
  std::vector<ExitStatus> statuses_;  // Of each point.
};

}  // namespace

ProgramCommand sweep_command() {
  const auto sweep = std::make_shared<Sweep>();
  return {.name = "sweep",
          .summary = "Run a kernel for each value of a setting, and compare cycles and time lost at barriers",
          .footer =
              "NAME is a SECTION.NAME of cbar config, or grid, block, cluster, group, shared, registers, kernel,\n"
              "config, schedule, seed, preemption or preempt-every. VALUES is a list such as 1,2,4 or 2x2,4x1,\n"
              "whose items may be ranges: 0..8, or 0..64:16 in steps of 16.\n\n"
              "Example:\n"
              "  cbar sweep examples/cluster_exchange.toml --config h100 --vary latency.cluster=0..120:30 \\\n"
              "      --vary schedule=round-robin,oldest --csv sweep.csv --plot sweep.svg\n\n"
              "The exit status is that of the first run that fails, as for cbar run.",
          .groups = sweep->groups(),
          .run = [sweep] { return sweep->run(); }};
}

}  // namespace cbar
