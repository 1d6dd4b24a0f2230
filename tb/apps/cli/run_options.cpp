#include "tb/apps/cli/run_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "tb/apps/diagnosis/wording.h"
#include "tb/apps/input/arguments.h"
#include "tb/apps/input/settings.h"
#include "tb/apps/regress/child_process.h"
#include "tb/apps/support/wave_options.h"
#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"

namespace cbar {
namespace {

using enum CommandOption::Times;

template <class Member, class Parse>
OptionHandler change_launch(RunOptions& options, Member LaunchSpec::*member, Parse parse) {
  return [&options, member, parse](const std::string& text) {
    options.launch_changes.emplace_back([member, value = parse(text)](LaunchSpec& launch) { launch.*member = value; });
  };
}

template <class Item, class Parse>
OptionHandler add_to(std::vector<Item>& items, Parse parse) {
  return [&items, parse](const std::string& text) { items.push_back(parse(text)); };
}

std::string as_is(const std::string& text) { return text; }

auto count_from(std::uint32_t least) {
  return [least](const std::string& text) { return static_cast<std::uint32_t>(parse_count(text, least, UINT32_MAX)); };
}

BufferFile parse_buffer_file(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || equals + 1 == text.size())
    throw InputError("expected NAME=FILE, such as out=out.txt");
  return {text.substr(0, equals), text.substr(equals + 1)};
}

OptionGroup launch_options(RunOptions& o) {
  return {"Launch",
          {{"FILE", "", "KERNEL.ptx, KERNEL.cu (through nvcc) or SCENARIO.toml", set_text(o.input), kOnce},
           {"--kernel", "NAME", "Needed if the file has several; C++ names need no mangling",
            change_launch(o, &LaunchSpec::kernel, as_is)},
           {"--grid", "X[,Y[,Z]]", "Blocks in the grid", change_launch(o, &LaunchSpec::grid, parse_shape)},
           {"--block", "X[,Y[,Z]]", "Threads in a block", change_launch(o, &LaunchSpec::block, parse_shape)},
           {"--cluster", "X[,Y[,Z]]", "Blocks in a cluster", change_launch(o, &LaunchSpec::cluster, parse_shape)},
           {"--group", "N", "Consecutive ranks in a group of the cluster (1)",
            change_launch(o, &LaunchSpec::group, count_from(1))},
           {"--shared", "BYTES", "Dynamic shared memory for a block",
            change_launch(o, &LaunchSpec::shared_bytes, count_from(0))},
           {"--registers", "N", "Registers for a thread, to limit occupancy",
            change_launch(o, &LaunchSpec::registers, count_from(1))},
           {"--cooperative", "", "Keep all blocks resident at once, for grid.sync()",
            change_launch(o, &LaunchSpec::cooperative, [](const std::string& /*text*/) { return true; })}}};
}

OptionGroup data_options(RunOptions& o) {
  return {"Data (each may be repeated; a .txt or .csv file is text, any other raw little-endian)",
          {{"--buffer", "NAME:TYPE:COUNT[:FILE]", "Zeroed, or from FILE. TYPE: u8..u64, s8..s64, f32, f64",
            add_to(o.buffers, parse_buffer), kAny},
           {"--arg", "VALUE", "The next parameter: a buffer's name or a number", add_to(o.arguments, as_is), kAny},
           {"--dump", "NAME=FILE", "Write a buffer when the run ends", add_to(o.dumps, parse_buffer_file), kAny},
           {"--expect", "NAME=FILE", "Fail unless the buffer ends up like FILE", add_to(o.expected, parse_buffer_file),
            kAny}}};
}

OptionGroup simulation_options(RunOptions& o) {
  return {"Simulation",
          {{"--engine", "ENGINE", "tlm, model, rtl, or lockstep (the default) for both", set_choice(o.engine)},
           {"--config", "PRESET|FILE.toml", "The device; see cbar config --help", set_text(o.config)},
           {"--set", "SECTION.NAME=N", "Change one setting of the device; may be repeated", add_to(o.settings, as_is),
            kAny},
           {"--schedule", "ORDER", "round-robin (the default), oldest or random",
            set_choice(o.gpu.schedule, {"round-robin", "oldest", "random"})},
           {"--seed", "N", "For all that is random (1)", set_number(o.gpu.seed)},
           {"--preemption", "KIND", "How priorities get room: block or instruction",
            [&o](const std::string& text) { o.preemption = parse_enum<PreemptionKind>(text); }},
           {"--preempt-every", "CYCLES", "Save a cluster this often, and restore it elsewhere",
            set_number(o.gpu.preempt_every, 0, Scenario::kLatestCycle)},
           {"--max-cycles", "N", "Stop here with exit status 4", set_number(o.max_cycles, 1)},
           {"--poll-limit,--watchdog", "INSTRUCTIONS", "Presume a deadlock after this much polling",
            set_number(o.gpu.poll_limit, 1)},
           {"--strict", "", "Turn warnings into faults", set_switch(o.gpu.strict)}}};
}

OptionGroup race_options(RunOptions& o) {
  constexpr std::uint64_t kMostSeeds = 1'000'000'000;
  o.jobs = usable_cores();
  return {"Races",
          {{"--races", "", "Report what the PTX memory model leaves unordered", set_switch(o.races), kAny},
           {"--seeds", "N", "Try N random schedules from --seed on, with --races", set_number(o.seeds, 1, kMostSeeds)},
           {"--jobs", "J", "Seeds that run at once (default: one a core)", set_number(o.jobs, 1, kMostJobs)}}};
}

// Keeps what the group's options are given, for a command that repeats the run under another seed.
OptionGroup repeatable(RunOptions& o, OptionGroup group) {
  for (CommandOption& option : group.options) {
    if (option.name == "--seed" || option.name == "--dump") continue;
    option.take = [&o, option](const std::string& text) {
      option.take(text);
      if (option.name == "--schedule") {
        o.ordered_schedule = text != "random";
        return;
      }
      if (option.name.starts_with('-')) o.words.push_back(option.first_name());
      if (!option.name.starts_with('-') || !option.value.empty()) o.words.push_back(text);
    };
  }
  return group;
}

OptionGroup output_options(RunOptions& o) {
  return {"Output",
          {{"--json", "FILE", "The report; - for the standard output", set_text(o.outputs.json)},
           {"--timeline", "FILE", "Each warp's running and waiting, for Perfetto", set_text(o.outputs.timeline)},
           {"--record", "FILE", "The barrier ports' inputs, for cbar replay", set_text(o.outputs.record)},
           {"--quiet", "", "No summary and no progress line", set_switch(o.quiet)}}};
}

BufferSpec& buffer_named(std::vector<BufferSpec>& buffers, const std::string& option, const std::string& name) {
  std::vector<std::string> names;
  names.reserve(buffers.size());
  for (const BufferSpec& buffer : buffers) names.push_back(buffer.name);
  return buffers[with_location(option + ": the buffer", [&] { return parse_choice(name, names); })];
}

// A buffer on the command line replaces the scenario's of that name.
void change_buffers(const RunOptions& options, std::vector<BufferSpec>& buffers) {
  for (const BufferSpec& buffer : options.buffers) {
    const auto same_name = [&](const BufferSpec& other) { return other.name == buffer.name; };
    if (std::count_if(options.buffers.begin(), options.buffers.end(), same_name) > 1) {
      throw InputError(fmt::format("--buffer: two buffers are named '{}'", buffer.name));
    }
    std::erase_if(buffers, same_name);
    buffers.push_back(buffer);
  }
  for (const BufferFile& file : options.expected) buffer_named(buffers, "--expect", file.buffer).expected = {file.path};
  for (const BufferFile& file : options.dumps) buffer_named(buffers, "--dump", file.buffer);
}

void change_launches(const RunOptions& options, std::vector<LaunchSpec>& launches) {
  if (launches.size() > 1 && !(options.launch_changes.empty() && options.arguments.empty())) {
    throw InputError(fmt::format("{} has {} launches, so their kernels, shapes and arguments are set in the file",
                                 printable(options.input), launches.size()));
  }
  for (LaunchSpec& launch : launches) {
    for (const auto& change : options.launch_changes) change(launch);
    if (!options.arguments.empty()) launch.arguments = options.arguments;
    launch.preemption = options.preemption.value_or(launch.preemption);
  }
}

std::vector<PathUse> inputs_of(const RunOptions& options, const Scenario& scenario, const Workload& workload) {
  std::vector<PathUse> inputs = {{"the input", options.input}, {"the configuration", scenario.config_file}};
  for (const LaunchSpec& launch : scenario.launches) inputs.push_back({"the kernel", launch.file});
  for (const LaunchRequest& request : workload.requests) {
    for (const std::string& file : request.program.cuda_files()) {
      inputs.push_back({"the kernel's source", find_source(request.program.place(0).ptx_file, file).value_or("")});
    }
  }
  for (const auto* buffers : {&scenario.buffers, &scenario.buffers_in_file}) {
    for (const BufferSpec& buffer : *buffers) {
      if (buffer.initial) inputs.push_back({"the input of a buffer", buffer.initial->file, buffer.name});
      if (buffer.expected) inputs.push_back({"an expected output", buffer.expected->file});
    }
  }
  return inputs;
}

}  // namespace

std::vector<OptionGroup> run_option_groups(RunOptions& options) {
  return {repeatable(options, launch_options(options)),
          repeatable(options, data_options(options)),
          repeatable(options, simulation_options(options)),
          race_options(options),
          output_options(options),
          wave_options(options.outputs.waves)};
}

std::vector<OptionGroup> launch_option_groups(RunOptions& options) {
  return {launch_options(options), data_options(options), simulation_options(options)};
}

Scenario scenario_for(const RunOptions& options) {
  if (options.seeds != 0 && options.ordered_schedule)
    throw InputError("--seeds tries random schedules; leave out --schedule");
  Scenario scenario = has_extension(options.input, ".toml") ? read_scenario(options.input)
                                                            : Scenario{.launches = {{.file = options.input}}};
  scenario.buffers_in_file = scenario.buffers;
  change_buffers(options, scenario.buffers);
  change_launches(options, scenario.launches);
  if (!options.config.empty()) {
    scenario.config = read_config(options.config);
    scenario.config_file = names_config_file(options.config) ? options.config : "";
  }
  scenario.config.devices = std::max(scenario.config.devices, scenario.devices);
  for (const std::string& setting : options.settings)
    with_location("--set", [&] { apply_setting(scenario.config, setting); });
  validate(scenario.config);
  return scenario;
}

void check_outputs(const RunOptions& options, const Scenario& scenario, const Workload& workload,
                   const std::vector<PathUse>& more) {
  std::vector<PathUse> outputs = all_outputs(options.outputs);
  outputs.insert(outputs.end(), more.begin(), more.end());
  for (const BufferFile& dump : options.dumps) outputs.push_back({"--dump", dump.path, dump.buffer});
  check_output_paths(outputs, inputs_of(options, scenario, workload));
}

}  // namespace cbar
