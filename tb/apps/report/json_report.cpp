#include "tb/apps/report/json_report.h"

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "tb/apps/diagnosis/stalls.h"
#include "tb/apps/diagnosis/wording.h"
#include "tb/apps/report/run_report.h"

namespace cbar {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormat = 1;

std::string as_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json cycle_or_null(Cycle cycle) { return cycle == kNever ? Json() : Json(cycle); }
Json as_json(Dim3 shape) { return {shape.x, shape.y, shape.z}; }

Json as_json(const SourceLocation& source) {
  const auto exact = std::find_if(source.cuda.rbegin(), source.cuda.rend(), std::not_fn(&CudaLine::or_later));
  const CudaLine cuda = exact == source.cuda.rend() ? CudaLine{} : *exact;
  return {{"ptx_file", source.ptx_file},
          {"ptx_line", source.ptx_line},
          {"instruction", source.text},
          {"cuda_file", cuda.file.empty() ? Json() : Json(cuda.file)},
          {"cuda_line", cuda.file.empty() ? Json() : Json(cuda.line)}};
}

Json as_json(const ThreadLocation& place) {
  Json json = {{"kernel", place.kernel},
               {"cluster", as_json(place.cluster)},
               {"block", as_json(place.block)},
               {"rank", place.rank},
               {"sm", place.sm},
               {"warp", place.warp},
               {"lanes", place.lanes}};
  json.update(as_json(place.source));
  return json;
}

Json as_json(const Diagnostic& diagnostic) {
  Json json = {{"kind", diagnostic.kind},   {"message", diagnostic.message},
               {"cycle", diagnostic.cycle}, {"place", diagnostic.place ? as_json(*diagnostic.place) : Json()},
               {"notes", diagnostic.notes}, {"details", diagnostic.details},
               {"help", diagnostic.help}};
  if (diagnostic.certain) json["certain"] = *diagnostic.certain;
  if (!diagnostic.variable.empty()) json["variable"] = diagnostic.variable;
  if (const auto& earlier = diagnostic.earlier) {
    json["earlier"] = {{"what", earlier->what}, {"cycle", earlier->cycle}, {"place", as_json(earlier->location)}};
  }
  return json;
}

void add_counts(Json& json, const LaunchStatistics& statistics) {
  json["warp_instructions"] = statistics.warp_instructions;
  json["barrier_operations"] = statistics.barrier_operations;
  json["preemptions"] = statistics.preemptions;
  json["preemption_cycles"] = statistics.preemption_cycles;
  json["longest_preemption"] = statistics.longest_preemption;
}

Json as_json(const LaunchReport& launch) {
  const LaunchRun& run = *launch.run;
  const Occupancy& occupancy = run.plan.occupancy;
  Json json = {{"name", launch_name(run)},
               {"kernel", run.request.program.kernel().name},
               {"device", run.request.device},
               {"grid", as_json(run.request.grid)},
               {"block", as_json(run.request.block)},
               {"cluster", as_json(run.plan.cluster)},
               {"occupancy",
                {{"blocks", occupancy.blocks},
                 {"warps", occupancy.warps},
                 {"fraction", occupancy.fraction},
                 {"limit", occupancy.limit}}},
               {"arrived", cycle_or_null(run.statistics.arrived)},
               {"started", cycle_or_null(run.statistics.started)},
               {"ended", cycle_or_null(run.statistics.ended)},
               {"deadline", or_null(launch.deadline)},
               {"late", launch.late}};
  add_counts(json, run.statistics);
  return json;
}

Json as_json(const BufferReport& entry) {
  const BufferSpec& spec = entry.buffer->spec;
  return {{"name", spec.name},
          {"type", spec.type.name()},
          {"count", spec.count},
          {"as_expected", or_null(entry.as_expected)}};
}

Json as_json(const BarrierSite& site) {
  Json json = {{"kernel", site.kernel}, {"operation", name(site.opcode)}, {"waits", site.waits},
               {"cycles", site.cycles}, {"longest", site.longest},        {"last", nullptr}};
  if (const auto& last = site.last) {
    json["last"] = {{"rank", or_null(last->rank)}, {"warp", or_null(last->warp)}, {"share", last->share}};
  }
  json.update(as_json(site.source));
  return json;
}

template <class Item>
Json as_json(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(as_json(item));
  return list;
}

}  // namespace

Json report_as_object(const RunReport& report) {
  Json json = {{"format", kFormat},
               {"status", name(report.status)},
               {"engine", name(report.engine)},
               {"seed", report.seed},
               {"cycles", report.cycles}};
  add_counts(json, report.totals);
  json["faults"] = as_json(report.faults);
  json["warnings"] = as_json(report.warnings);
  json["launches"] = as_json(report.launches);
  json["buffers"] = as_json(report.buffers);
  json["barrier_sites"] = as_json(report.sites);
  if (const auto& seeds = report.seeds) {
    json["seeds"] = {{"first", seeds->first},
                     {"count", seeds->count},
                     {"passed", seeds->passed},
                     {"failed", or_null(seeds->failed)},
                     {"command", seeds->failed ? Json(seeds->command) : Json()}};
  }
  return json;
}

std::string json_file_text(const Json& json) { return as_text(json, 2) + '\n'; }

std::string report_as_json(const RunReport& report) { return json_file_text(report_as_object(report)); }

std::string json_string(std::string_view text) { return as_text(text, -1); }

}  // namespace cbar
