#include "tb/harness/gpu/dispatcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace cbar {
namespace {

bool wants_to_run(const LaunchRun& launch) {
  return launch.state == LaunchState::kWaiting || launch.state == LaunchState::kRunning;
}

bool is_leaving(const ClusterRun& cluster) { return cluster.evict || cluster.state > ClusterState::kRunning; }

}  // namespace

Dispatcher::Dispatcher(DeviceState& state, Residency& residency)
    : state_(&state), residency_(&residency), placement_(state.config) {
  if (state.options.preempt_every != 0 && state.config.contexts == 0) {
    throw ConfigError("clusters cannot be moved, because hardware.contexts is 0");
  }
}

LaunchId Dispatcher::submit(LaunchRequest request) {
  if (request.preemption == PreemptionKind::kInstruction && state_->config.contexts == 0) {
    throw LaunchError("a launch cannot preempt running blocks, because hardware.contexts is 0");
  }
  const LaunchPlan plan = plan_launch(state_->config, request);
  request.grid = plan.grid;
  const auto id = static_cast<LaunchId>(jobs_.size());
  if (request.after && *request.after >= id) throw LaunchError("a launch can follow only one that comes before it");
  const KernelInfo& kernel = request.program.kernel();
  if (request.name.empty()) request.name = kernel.plain_name;
  KernelLaunch environment{.grid = request.grid,
                           .block = request.block,
                           .cluster = plan.cluster,
                           .explicit_cluster = request.cluster || kernel.required_cluster,
                           .dynamic_shared_bytes = request.dynamic_shared_bytes,
                           .parameters = request.parameters,
                           .grid_id = index(id) + 1};
  if (request.cooperative) {
    const std::string name = fmt::format("grid workspace {}", index(id));
    environment.grid_workspace = state_->environment.memory.allocate(name, KernelLaunch::kGridWorkspaceBytes).address;
  }
  jobs_.push_back({.launch = {.id = id, .request = std::move(request), .plan = plan, .environment = environment}});
  open_.push_back(&jobs_.back());
  changed_ = true;
  return id;
}

bool Dispatcher::preempt(LaunchId id) {
  Job& target = job(id);
  if (!wants_to_run(target.launch) || target.holds || state_->config.contexts == 0) return false;
  target.launch.state = LaunchState::kSuspending;
  for (const auto& cluster : target.clusters) residency_->evict(*cluster);
  return changed_ = true;
}

bool Dispatcher::resume(LaunchId id) {
  LaunchRun& launch = job(id).launch;
  if (launch.state != LaunchState::kSuspending && launch.state != LaunchState::kSuspended) return false;
  launch.state = launch.statistics.started == kNever ? LaunchState::kWaiting : LaunchState::kRunning;
  return changed_ = true;
}

bool Dispatcher::kill(LaunchId id) {
  Job& target = job(id);
  if (target.launch.state >= LaunchState::kKilling || target.holds) return false;
  target.launch.state = LaunchState::kKilling;
  review_clusters(target);
  return changed_ = true;
}

bool Dispatcher::hold(LaunchId id) {
  Job& target = job(id);
  if (target.holds || !(wants_to_run(target.launch) || target.launch.state == LaunchState::kFaulted)) return false;
  for (const auto& cluster : target.clusters) {
    if (!cluster->resident() || is_leaving(*cluster)) continue;
    target.holds = cluster->hold = true;
    residency_->review(*cluster);
  }
  return target.holds;
}

bool Dispatcher::is_held(LaunchId id) const {
  const Job& target = jobs_.at(index(id));
  const auto is_pending = [](const auto& cluster) { return cluster->resident() && cluster->hold && !cluster->held; };
  return target.holds && std::ranges::none_of(target.clusters, is_pending);
}

// A launch that has nothing left on the SMs is suspended, or its clusters would come back at once.
bool Dispatcher::release(LaunchId id, const std::function<bool(const BlockRun&)>& is_free) {
  if (!is_held(id)) return false;
  Job& target = job(id);
  target.holds = false;
  for (const auto& cluster : target.clusters) {
    if (!cluster->held) continue;
    const bool freed = is_free(cluster->blocks.front());
    residency_->release(*cluster, freed);
    if (freed) retire(*cluster);
  }
  if (target.resident == 0 && wants_to_run(target.launch)) target.launch.state = LaunchState::kSuspending;
  return changed_ = true;
}

void Dispatcher::review_clusters(Job& job) {
  for (const auto& cluster : job.clusters) residency_->review(*cluster);
}

void Dispatcher::handle(SmId sm, const SlotEvent& event) {
  ClusterRun* const left = residency_->handle(sm, event);
  // The time to the next move counts from the end of a restore.
  changed_ |= event.kind == SlotEventKind::kStarted && state_->options.preempt_every != 0;
  if (left != nullptr) retire(*left);
}

void Dispatcher::retire(ClusterRun& cluster) {
  changed_ = true;
  placement_.release(cluster);
  Job& owner = job(cluster.launch->id);
  --owner.resident;
  (cluster.state == ClusterState::kSaved ? owner.saved : owner.ended).push_back(&cluster);
  if (cluster.unfinished == 0) ++owner.launch.statistics.clusters_finished;
}

bool Dispatcher::run() {
  for (const LaunchId id : state_->faulted) review_clusters(job(id));
  for (ClusterRun* cluster : state_->finished) residency_->review(*cluster);
  state_->faulted.clear();
  state_->finished.clear();
  if (next_move_ <= state_->now) move_a_cluster();
  if (!std::exchange(changed_, false) && next_start_ > state_->now) return false;

  bool news = false;
  next_start_ = kNever;
  for (Job* open : open_) {
    news |= update_state(*open);
    note_arrival(*open);
  }
  std::erase_if(open_, [](const Job* open) { return has_ended(open->launch.state); });

  for (unsigned device = 0; device < state_->config.devices; ++device) {
    Job* front = front_of_list(device);
    for (; front != nullptr && place_next(*front); front = front_of_list(device)) front->turn = ++turns_;
    if (front != nullptr && front->launch.request.preemption == PreemptionKind::kInstruction) make_room(*front);
  }

  const Cycle every = state_->options.preempt_every;
  if (every != 0 && next_move_ == kNever && !residency_->moving() && !residency_->occupied().empty()) {
    next_move_ = state_->now + 1 + every / 2 + state_->random_below(every);
  }
  return news;
}

// Returns whether the launch has now ended or become suspended.
bool Dispatcher::update_state(Job& job) {
  LaunchRun& launch = job.launch;
  if (job.resident > 0 || launch.state == LaunchState::kFaulted) return false;
  if (launch.state == LaunchState::kKilling || job.unplaced() == 0) {
    launch.state = launch.state == LaunchState::kKilling ? LaunchState::kKilled : LaunchState::kFinished;
    launch.statistics.ended = state_->now;
    job.clusters.clear();
    job.ended.clear();
    job.saved.clear();
    return true;
  }
  if (launch.state != LaunchState::kSuspending) return false;
  launch.state = LaunchState::kSuspended;
  return true;
}

void Dispatcher::note_arrival(Job& job) {
  const LaunchRequest& request = job.launch.request;
  if (job.launch.statistics.arrived != kNever || has_ended(job.launch.state)) return;
  if (request.after && !has_ended(launch(*request.after).state)) return;
  if (request.start > state_->now) {
    next_start_ = std::min(next_start_, request.start);
    return;
  }
  job.launch.statistics.arrived = state_->now;
  job.turn = ++turns_;
}

Dispatcher::Job* Dispatcher::front_of_list(unsigned device) const {
  Job* front = nullptr;
  for (Job* open : open_) {
    const LaunchRequest& request = open->launch.request;
    if (request.device != device || open->launch.statistics.arrived == kNever || !wants_to_run(open->launch)) continue;
    if (open->holds || open->unplaced() == 0 || (request.cooperative && open->resident > 0)) continue;
    if (front == nullptr ||
        std::tie(request.priority, front->turn) > std::tie(front->launch.request.priority, open->turn)) {
      front = open;
    }
  }
  return front;
}

// Places one cluster or, of a cooperative launch, all or none.
bool Dispatcher::place_next(Job& job) {
  if (!job.launch.request.cooperative) return place_cluster(job);
  Placement trial = placement_;
  for (std::uint64_t i = job.unplaced(); i > 0; --i) {
    if (!trial.reserve(job.launch)) return false;
  }
  while (job.unplaced() > 0) place_cluster(job);
  return true;
}

bool Dispatcher::place_cluster(Job& job) {
  ClusterRun* cluster = job.saved.empty() ? nullptr : job.saved.front();
  const std::optional<ClusterSms> sms = placement_.reserve(job.launch, cluster);
  if (!sms) return false;
  if (cluster != nullptr) {
    job.saved.erase(job.saved.begin());
  } else {
    if (job.ended.empty()) job.ended.push_back(job.clusters.emplace_back(std::make_unique<ClusterRun>()).get());
    cluster = job.ended.back();
    job.ended.pop_back();
    residency_->begin(*cluster, job.launch);
  }
  ++job.resident;
  residency_->admit(*cluster, *sms);
  job.holds |= cluster->held;
  return true;
}

// Evicts clusters of lower priority, the least urgent and the newest first, until the rest of the launch will fit.
void Dispatcher::make_room(const Job& urgent) {
  const LaunchRequest& request = urgent.launch.request;
  Placement future = placement_;
  std::vector<ClusterRun*> victims;
  for_each_cluster([&](ClusterRun& cluster) {
    const LaunchRun& other = *cluster.launch;
    if (!cluster.resident() || cluster.hold || other.request.device != request.device ||
        other.state == LaunchState::kFaulted)
      return;
    if (is_leaving(cluster)) {
      future.release(cluster);
    } else if (other.request.priority < request.priority) {
      victims.push_back(&cluster);
    }
  });
  const auto rank = [](const ClusterRun* cluster) {
    return std::tuple(-std::int64_t{cluster->launch->request.priority}, cluster->launch->id, cluster->number);
  };
  std::sort(victims.begin(), victims.end(), [&](auto* a, auto* b) { return rank(a) < rank(b); });
  for (std::uint64_t wanted = urgent.unplaced(); wanted > 0 && !victims.empty();) {
    if (future.reserve(urgent.launch)) {
      --wanted;
      continue;
    }
    evict(*victims.back());
    future.release(*victims.back());
    victims.pop_back();
  }
}

// A cooperative grid goes whole.
void Dispatcher::evict(ClusterRun& cluster) {
  if (cluster.evict) return;
  if (!cluster.launch->request.cooperative) return residency_->evict(cluster);
  for (const auto& each : job(cluster.launch->id).clusters) residency_->evict(*each);
}

void Dispatcher::move_a_cluster() {
  ClusterRun* chosen = nullptr;
  std::uint64_t candidates = 0;
  for_each_cluster([&](ClusterRun& cluster) {
    const bool can_move =
        cluster.state == ClusterState::kRunning && cluster.progressed && wants_to_run(*cluster.launch);
    if (can_move && state_->random_below(++candidates) == 0) chosen = &cluster;
  });
  if (chosen != nullptr) evict(*chosen);
  next_move_ = kNever;
  changed_ = true;
}

bool Dispatcher::awaits_caller() const {
  return std::any_of(open_.begin(), open_.end(),
                     [](const Job* open) { return open->holds || !wants_to_run(open->launch); });
}

}  // namespace cbar
