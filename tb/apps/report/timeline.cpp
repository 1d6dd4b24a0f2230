#include "tb/apps/report/timeline.h"

#include <fmt/core.h>

#include <utility>

#include "sc_models/ports/names.h"
#include "tb/apps/diagnosis/stalls.h"
#include "tb/apps/diagnosis/wording.h"
#include "tb/apps/report/json_report.h"

namespace cbar {
namespace {

constexpr std::string_view kRunning = "running";

}  // namespace

Timeline::Timeline(const std::string& path) : file_(path) {
  file_.write(R"({"otherData":{"format":1,"time":"one microsecond is one cycle"},"traceEvents":[)");
}

Timeline::Track& Timeline::track(const WarpRun& warp) { return sms_[index(warp.block->sm)][index(warp.id)]; }

void Timeline::write_event(std::string_view event) {
  file_.write(std::exchange(separator_, ",\n"));
  file_.write(event);
}

void Timeline::block_placed(const BlockRun& block, Cycle now) {
  arrivals_.block_placed(block, now);
  const unsigned sm = index(block.sm);
  sms_.resize(std::max<std::size_t>(sms_.size(), sm + 1));
  if (sms_[sm].empty()) {
    sms_[sm].resize(kMaxWarps);
    write_event(fmt::format(R"({{"ph":"M","name":"process_name","pid":{0},"args":{{"name":"SM {0}"}}}})", sm));
  }
  const std::string kernel = json_string(launch_name(*block.cluster->launch));
  for (const WarpRun& warp : block.warps) {
    if (warp.threads.finished()) continue;
    Track& own = track(warp);
    if (own.ids.empty()) {
      own.ids = fmt::format(R"("pid":{},"tid":{})", sm, index(warp.id));
      write_event(fmt::format(R"({{"ph":"M","name":"thread_name",{},"args":{{"name":"warp"}}}})", own.ids));
    }
    own = {.ids = own.ids,
           .owner = fmt::format(R"("kernel":{},"block":"{}","warp":{})", kernel, position(block.environment.id),
                                warp.number),
           .since = now,
           .activity = kRunning};
    if (!warp.threads.runnable() && !warp.requests.empty()) begin_wait(own, warp, warp.requests.front().operation);
  }
}

void Timeline::block_left(const BlockRun& block, bool preempted, Cycle now) {
  arrivals_.block_left(block, preempted, now);
  for (const WarpRun& warp : block.warps) {
    if (warp.threads.finished()) continue;
    end_span(track(warp), now);
    track(warp).owner.clear();
  }
}

void Timeline::operation_issued(const WarpRun& warp, const Operation& operation, Cycle now) {
  arrivals_.operation_issued(warp, operation, now);
  Track& own = track(warp);
  end_span(own, now);  // Even if other lanes run on: viewers draw an arrow from the end of a span.
  if (warp.threads.runnable() || operation.lanes == 0) return;
  if (warp.threads.finished()) {
    own.owner.clear();
  } else {
    const bool others_wait = operation.opcode == Opcode::kExit && !warp.requests.empty();
    begin_wait(own, warp, others_wait ? warp.requests.front().operation : operation);
  }
}

void Timeline::copy_started(const WarpRun& warp, const Operation& signal, Cycle now, Cycle due) {
  arrivals_.copy_started(warp, signal, now, due);
  end_span(track(warp), now);
}

void Timeline::lanes_woken(const WarpRun& warp, const BarrierRequest& request, std::uint32_t result, Cycle now) {
  Track& own = track(warp);
  const Cycle since = std::min(request.since, std::exchange(own.polls_since, kNever));
  if (is_poll(request.operation.opcode) && result == 0) own.polls_since = since;
  const std::optional<Arrival> last = arrivals_.awaited(warp, request.operation, result, now);
  const bool held_up =
      last && last->due >= since && (last->by_copy || last->sm != warp.block->sm || last->warp != warp.id);
  if (held_up || own.activity != kRunning) end_span(own, now);
  if (held_up) own.waker = last;
}

void Timeline::begin_wait(Track& track, const WarpRun& warp, const Operation& operation) {
  const KernelProgram& program = warp.block->cluster->launch->request.program;
  const std::uint32_t site = sites_.find(warp, operation);
  std::string& place = places_[{&program.code(), operation.tag, site}];
  if (place.empty()) place = R"(,"at":)" + json_string(full_location(place_from(program, operation.tag, site)));
  track.activity = name(operation.opcode);
  track.site = place;
}

void Timeline::end_span(Track& track, Cycle now) {
  if (!track.owner.empty() && now > track.since) {
    if (track.waker) write_arrow(*track.waker, track);
    track.waker.reset();
    write_event(fmt::format(R"({{"ph":"X","name":"{}","cat":"{}",{},"ts":{},"dur":{},"args":{{{}{}}}}})",
                            track.activity, track.activity == kRunning ? kRunning : "waiting", track.ids, track.since,
                            now - track.since, track.owner, track.site));
  }
  track.since = std::max(track.since, now);
  track.activity = kRunning;
  track.site = {};
}

// Each end lies half a cycle inside its span, because importers differ on which span a boundary belongs to.
void Timeline::write_arrow(const Arrival& from, const Track& to) {
  const std::string arrow =
      fmt::format(R"("name":"{}","cat":"wake","id":{})", from.by_copy ? "copy" : "last arrival", ++arrows_);
  write_event(fmt::format(R"({{"ph":"s",{},{},"ts":{}.5}})", arrow, sms_[index(from.sm)][index(from.warp)].ids,
                          from.issued - 1));
  write_event(fmt::format(R"({{"ph":"f","bp":"e",{},{},"ts":{}.5}})", arrow, to.ids, to.since));
}

void Timeline::finish(Cycle now) {
  for (std::vector<Track>& tracks : sms_) {
    for (Track& track : tracks) end_span(track, now);
  }
  file_.write("\n]}\n");
  file_.commit();
}

}  // namespace cbar
