#include "sc_models/interconnect/interconnect.h"

#include <utility>

namespace cbar {
namespace {

// The ranks of a cluster whose `begun` wire is high.
RankMask begun_ranks(const ClusterEntry& cluster, Interconnect::UpLinks links) {
  RankMask ranks = 0;
  for (const unsigned rank : Members(cluster.joined())) {
    if ((links[cluster.link(rank)]->begun & bit(cluster.slot(rank))) != 0) ranks |= bit(rank);
  }
  return ranks;
}

// The first of some links, counting round from `start`.
unsigned first_from(LinkMask links, unsigned start) {
  const LinkMask ahead = links & ~low_bits(start);
  return lowest_bit(ahead != 0 ? ahead : links);
}

}  // namespace

// Whatever must see the state at the start of the cycle comes before whatever changes that state.
LinkMask Interconnect::tick(UpLinks links, const LinkStalls& stalls, std::optional<ClusterId> probe) {
  const LinkMask was_ready = ready_links();
  const LinkMask was_offered = offered();
  const std::optional<Step> next = select(links, stalls.up);

  deliver(links, stalls.down);
  reply_.reset();
  if (step_) execute(*step_, links);
  step_ = next;

  if (options_.input_queues) accept(links, ~was_ready | stalls.up);
  if (probe && options_.snapshots && probe_queue_.ready()) probe_queue_.push(*probe);
  return ((was_ready ^ ready_links()) & low_bits(links.size())) | was_offered | offered();
}

DownLink Interconnect::link(unsigned link) const {
  DownLink down{.up_ready = (ready_links() & bit(link)) != 0};
  if ((offered() & bit(link)) != 0) {
    down.message = output_queue_.head().message;
    down.message->slots = output_queue_.head().slots[link];
  }
  return down;
}

bool Interconnect::takes_message() const {
  return !(step_ && step_->probe) && probe_queue_.empty() && output_queue_.has_room(step_.has_value());
}

LinkMask Interconnect::ready_links() const {
  if (options_.input_queues) return ~full_;
  return takes_message() ? bit(granted_) : 0;
}

// Takes the next step out of its queue, or off its link.
std::optional<Interconnect::Step> Interconnect::select(UpLinks links, LinkMask stalled) {
  const bool takes = takes_message();
  std::optional<Step> step = !options_.input_queues ? select_granted(links, stalled, takes)
                             : takes                ? select_queued()
                                                    : std::nullopt;
  if (!probe_queue_.empty() && !(step_ && step_->probe)) {
    step = {.message = {.cluster = probe_queue_.head()}, .probe = true};
    probe_queue_.pop();
  }
  return step;
}

std::optional<Interconnect::Step> Interconnect::select_granted(UpLinks links, LinkMask stalled, bool takes) {
  LinkMask offering = 0;
  for (const unsigned link : Members(low_bits(links.size()) & ~stalled)) {
    if (links[link]->message) offering |= bit(link);
  }
  if (!takes || offering == 0) return std::nullopt;
  const unsigned link = std::exchange(granted_, first_from(offering, next_link_));
  next_link_ = granted_ + 1;
  if ((offering & bit(link)) == 0) return std::nullopt;
  return Step{links[link]->message.value_or(UpMessage{}), link};
}

std::optional<Interconnect::Step> Interconnect::select_queued() {
  if (queued_ == 0) return std::nullopt;
  const unsigned link = first_from(queued_, next_link_);
  next_link_ = link + 1;

  auto& queue = input_queues_[link];
  const Step step{queue.head(), link};
  queue.pop();
  full_ &= ~bit(link);
  if (queue.empty()) queued_ &= ~bit(link);
  return step;
}

void Interconnect::execute(const Step& step, UpLinks links) {
  const UpMessage& message = step.message;
  ClusterEntry& cluster = clusters_.at(index(message.cluster));
  if (step.probe) {
    reply_ = cluster.reply(begun_ranks(cluster, links));
    return;
  }
  switch (message.kind) {
    case UpKind::kJoin:
      if (cluster.join(message, step.link)) send(cluster, cluster.joined(), {.kind = DownKind::kStart});
      return;
    case UpKind::kArrive:
      return release(cluster, message);
    case UpKind::kQuery:
      return send(cluster, bit(message.rank),
                  {.kind = DownKind::kAnswer,
                   .status = cluster.status(message.phase, begun_ranks(cluster, links)),
                   .errand = message.errand});
    case UpKind::kRemote:
      return send(cluster, bit(message.target),
                  {.kind = DownKind::kRemote, .origin = message.rank, .errand = message.errand});
    case UpKind::kFault:
      return send(cluster, cluster.joined(), {.kind = DownKind::kFreeze});
    case UpKind::kLeave:
      if (!cluster.leave(message.rank)) return;
      send(cluster, cluster.joined(), {.kind = DownKind::kDrained});
      cluster = {};
      return;
  }
}

void Interconnect::release(ClusterEntry& cluster, const UpMessage& message) {
  cluster.record(message);
  const bool opened = cluster.open_cluster();
  const RankMask group = cluster.open_group(message.rank);
  if (!opened && group == 0) return;
  send(cluster, opened ? cluster.joined() : group,
       {.kind = DownKind::kRelease, .opened = opened, .group_ranks = group});
}

void Interconnect::send(const ClusterEntry& cluster, RankMask ranks, const DownMessage& message) {
  Multicast multicast{message};
  for (const unsigned rank : Members(ranks)) {
    multicast.links |= bit(cluster.link(rank));
    multicast.slots[cluster.link(rank)] |= bit(cluster.slot(rank));
  }
  output_queue_.push(multicast);
}

void Interconnect::deliver(UpLinks links, LinkMask stalled) {
  if (output_queue_.empty()) return;
  LinkMask& owed = output_queue_.head().links;
  for (const unsigned link : Members(owed & ~stalled)) {
    if (links[link]->down_ready) owed &= ~bit(link);
  }
  if (owed == 0) output_queue_.pop();
}

void Interconnect::accept(UpLinks links, LinkMask closed) {
  for (const unsigned link : Members(low_bits(links.size()) & ~closed)) {
    const std::optional<UpMessage>& message = links[link]->message;
    if (!message) continue;
    input_queues_[link].push(*message);
    queued_ |= bit(link);
    if (!input_queues_[link].ready()) full_ |= bit(link);
  }
}

}  // namespace cbar
