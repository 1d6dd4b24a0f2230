// The interconnect, cycle by cycle, as docs/cycles.md specifies it. It serves its links in turn, one message a cycle,
// and multicasts what comes of each.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sc_models/interconnect/cluster_entry.h"
#include "sc_models/ports/bundles.h"
#include "sc_models/ports/hardware_queue.h"

namespace cbar {

class Interconnect {
 public:
  using UpLinks = std::span<const UpLink* const>;  // What the unit on each link drives.

  explicit Interconnect(unsigned clusters, const HardwareOptions& options = {})
      : options_(options), clusters_(clusters) {}

  // A clock edge. Returns the links whose DownLink may have changed.
  LinkMask tick(UpLinks links, const LinkStalls& stalls, std::optional<ClusterId> probe);

  DownLink link(unsigned link) const;
  const std::optional<ClusterReply>& reply() const { return reply_; }
  bool idle() const { return queued_ == 0 && probe_queue_.empty() && output_queue_.empty() && !step_ && !reply_; }

 private:
  // A message from `link`, or a probe of the message's cluster.
  struct Step {
    UpMessage message;
    unsigned link = 0;
    bool probe = false;
  };

  // A message and those who have yet to take it.
  struct Multicast {
    DownMessage message;
    LinkMask links = 0;
    std::array<SlotMask, kMaxLinks> slots{};
  };

  LinkMask offered() const { return output_queue_.empty() ? 0 : output_queue_.head().links; }
  bool takes_message() const;
  LinkMask ready_links() const;
  std::optional<Step> select(UpLinks links, LinkMask stalled);
  std::optional<Step> select_queued();
  std::optional<Step> select_granted(UpLinks links, LinkMask stalled, bool takes);
  void execute(const Step& step, UpLinks links);
  void release(ClusterEntry& cluster, const UpMessage& message);
  void send(const ClusterEntry& cluster, RankMask ranks, const DownMessage& message);
  void deliver(UpLinks links, LinkMask stalled);
  void accept(UpLinks links, LinkMask closed);

  HardwareOptions options_;
  LinkMask queued_ = 0;  // The input queues that are not empty,
  LinkMask full_ = 0;    // and those that are full.
  unsigned next_link_ = 0;
  unsigned granted_ = 0;      // The link that may send, if there are no input queues.
  std::optional<Step> step_;  // The one that is executing.
  std::optional<ClusterReply> reply_;
  HardwareQueue<ClusterId, 1> probe_queue_;
  HardwareQueue<Multicast, 3> output_queue_;
  std::array<HardwareQueue<UpMessage, 2>, kMaxLinks> input_queues_;
  std::vector<ClusterEntry> clusters_;
};

}  // namespace cbar
