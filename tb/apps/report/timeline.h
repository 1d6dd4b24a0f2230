// Streams each warp's running and waiting to a trace for Perfetto or chrome://tracing. A cycle shows as a microsecond.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "tb/apps/report/last_arrivals.h"
#include "tb/apps/report/wait_sites.h"
#include "tb/env/files/files.h"
#include "tb/harness/gpu/observer.h"

namespace cbar {

// An SM is a process, and each of its places for a warp is a thread. An arrow leads from the last arrival at a
// barrier to each warp that has waited for it.
class Timeline : public GpuObserver {
 public:
  explicit Timeline(const std::string& path);

  void block_placed(const BlockRun& block, Cycle now) override;
  void block_left(const BlockRun& block, bool preempted, Cycle now) override;
  void operation_issued(const WarpRun& warp, const Operation& operation, Cycle now) override;
  void copy_started(const WarpRun& warp, const Operation& signal, Cycle now, Cycle due) override;
  void lanes_woken(const WarpRun& warp, const BarrierRequest& request, std::uint32_t result, Cycle now) override;

  // Ends the spans that are open, and puts the file in place.
  void finish(Cycle now);

 private:
  struct Track {
    std::string ids;    // Its process and thread as JSON members.
    std::string owner;  // The warp's kernel, block and number as JSON members; empty while there is none.
    Cycle since = 0;
    std::string_view activity;
    std::string_view site;         // Where it waits, as a JSON member.
    Cycle polls_since = kNever;    // The first of its latest polls, if they have all failed.
    std::optional<Arrival> waker;  // Whose arrow leads to the open span.
  };

  Track& track(const WarpRun& warp);
  void write_event(std::string_view event);
  void begin_wait(Track& track, const WarpRun& warp, const Operation& operation);
  void end_span(Track& track, Cycle now);
  void write_arrow(const Arrival& from, const Track& to);

  OutputFile file_;
  std::string_view separator_ = "\n";
  std::vector<std::vector<Track>> sms_;
  LastArrivals arrivals_;
  std::uint64_t arrows_ = 0;
  WaitSites sites_;
  std::map<std::tuple<const PtxCode*, Tag, std::uint32_t>, std::string> places_;  // By instruction and own_site.
};

}  // namespace cbar
