#include "tb/harness/races/race_checker.h"

#include <algorithm>
#include <unordered_map>

#include "tb/harness/ptx/instruction_observer.h"
#include "tb/harness/races/accumulators.h"
#include "tb/harness/races/barriers.h"
#include "tb/harness/races/copies.h"
#include "tb/harness/races/mbarriers.h"

namespace cbar {

// Finds the warp behind each event, and hands the event to the check that it concerns.
class RaceChecker::Observer final : public GpuObserver, public InstructionObserver {
 public:
  explicit Observer(const Gpu& gpu) : state_{Findings(gpu)} {}

  Findings& findings() { return state_.findings; }

  void block_placed(const BlockRun& block, Cycle now) override;
  void block_left(const BlockRun& block, bool preempted, Cycle now) override;
  void operation_issued(const WarpRun& run, const Operation& operation, Cycle now) override;
  void lanes_woken(const WarpRun& run, const BarrierRequest& request, std::uint32_t result, Cycle now) override;

  void before(const PtxOp& op, const PtxContext& context) override;
  void after(const PtxOp& op, const PtxContext& context) override;
  void row_accessed(const PtxContext& /*context*/, const PtxTarget& row, const PtxAccess& access) override {
    if (row.is_shared() || row.space == PtxSpace::kGlobal) rows_.emplace_back(row, access);
  }

 private:
  using Role = Semantics::Role;

  TrackedBlock& block_of(const BlockEnvironment& environment) {
    if (last_block_ == nullptr || &last_block_->run->environment != &environment)
      last_block_ = blocks_.at(&environment);
    return *last_block_;
  }
  TrackedWarp& warp_of(const WarpRun& run) { return block_of(run.block->environment).warps[run.number]; }
  TrackedWarp& enter(const PtxContext& context);

  void check_access(const PtxOp& op, const PtxContext& context, const Semantics& semantics);
  void synchronize(const PtxContext& context, const Semantics& semantics);
  void check_rows(const PtxContext& context);

  CheckerState state_;
  std::unordered_map<const ClusterRun*, std::shared_ptr<TrackedCluster>> clusters_;
  std::unordered_map<const BlockEnvironment*, TrackedBlock*> blocks_;
  TrackedBlock* last_block_ = nullptr;
  std::vector<LaunchId> remembered_;  // The launches whose accesses global memory may hold.
  Instructions* instructions_ = nullptr;
  const Semantics* semantics_ = nullptr;  // Of the present instruction.
  std::uint64_t changes_before_ = 0;
  std::vector<std::pair<PtxTarget, PtxAccess>> rows_;
};

namespace {

TrackedBlock* owner_of(const TrackedWarp& warp, const PtxTarget& target) {
  return target.is_shared() ? &warp.block->cluster->blocks[target.rank] : nullptr;
}

// Performs the releases and acquires of CheckerState::flag_accesses.
void synchronize_through_flags(CheckerState& state, TrackedWarp& warp, const Semantics& semantics, bool writes) {
  const ThreadScopes& scopes = warp.block->scopes;
  for (const FlagAccess& access : state.flag_accesses) {
    std::vector<Flag>& flags = access.line->rare_parts().flags;
    auto flag = std::ranges::find(flags, access.offset, &Flag::offset);
    if (writes && (semantics.strength.releases() || warp.order.has_fenced(access.lanes))) {
      if (flag == flags.end()) flag = flags.emplace(flag, access.offset);
      flag->release(warp.order, access.lanes, semantics.strength, scopes, access.widest);
    }
    if (flag != flags.end() && semantics.acquires) {
      flag->acquire(warp.order, access.lanes, semantics.strength, scopes, semantics.draws_ticket && writes);
    }
  }
  state.flag_accesses.clear();
}

}  // namespace

void RaceChecker::Observer::block_placed(const BlockRun& block, Cycle /*now*/) {
  const ClusterRun& run = *block.cluster;
  if (run.restored || block.environment.rank != 0) return;
  Findings& findings = state_.findings;
  const LaunchId launch = run.launch->id;
  if (run.number == 0) {
    if (std::ranges::all_of(remembered_, [&](LaunchId other) { return findings.precedes(other, launch); })) {
      state_.global.clear();
      remembered_.clear();
    }
    remembered_.push_back(launch);
  }
  const auto& cluster = clusters_[&run] =
      TrackedCluster::begin(run, findings.instructions(launch), findings.gpu().config().devices);
  for (TrackedBlock& each : cluster->blocks) blocks_[&each.run->environment] = &each;
  last_block_ = nullptr;
}

void RaceChecker::Observer::block_left(const BlockRun& block, bool preempted, Cycle /*now*/) {
  if (preempted) return;
  blocks_.erase(&block.environment);
  clusters_.erase(block.cluster);
  last_block_ = nullptr;
}

TrackedWarp& RaceChecker::Observer::enter(const PtxContext& context) {
  TrackedBlock& block = block_of(context.block);
  TrackedWarp& warp = block.warps[context.threads.warp];
  warp.site = block.cluster->instructions->site_of(context);
  warp.now = context.now;
  return warp;
}

void RaceChecker::Observer::before(const PtxOp& op, const PtxContext& context) {
  if (instructions_ == nullptr || !instructions_->are_of(context.code)) {
    instructions_ = block_of(context.block).cluster->instructions;
  }
  const Semantics& semantics = *(semantics_ = &instructions_->at(context.out.pc));
  rows_.clear();
  if (instructions_->has_products()) check_accumulators(state_.findings, enter(context), op, context);
  switch (semantics.role) {
    case Role::kLoad:
    case Role::kStore:
    case Role::kAtomic:
      return check_access(op, context, semantics);
    case Role::kFence:
      return enter(context).order.fence(context.lanes, semantics.strength);
    case Role::kInitFence:
      return enter(context).order.mark(context.lanes, Ordering::kMbarrierInit);
    case Role::kProxyFence:
      if (semantics.fences_shared) enter(context).order.mark(context.lanes, Ordering::kProxyShared);
      if (semantics.fences_global) enter(context).order.mark(context.lanes, Ordering::kProxyGlobal);
      return;
    default:
      return;
  }
}

void RaceChecker::Observer::after(const PtxOp& /*op*/, const PtxContext& context) {
  if (!rows_.empty()) check_rows(context);
  if (semantics_->role != Role::kStep) {
    if (semantics_->strong) synchronize(context, *semantics_);
    return;
  }
  follow_asynchronous_step(state_, enter(context), context.out, *semantics_);
}

void RaceChecker::Observer::check_access(const PtxOp& op, const PtxContext& context, const Semantics& semantics) {
  const bool load = semantics.role == Role::kLoad;
  const bool store = semantics.role == Role::kStore;
  const MemoryUse use = load ? MemoryUse::kLoad : store ? MemoryUse::kStore : MemoryUse::kAtomic;
  TrackedWarp& warp = enter(context);
  Access model = warp.event(load ? AccessUse::kRead : store ? AccessUse::kWrite : AccessUse::kAtomic, 0);
  model.size = op.bytes;
  model.scope = semantics.strength.scope;
  model.strong = semantics.strong;
  model.observes = semantics.observes;

  PtxBatch batch;
  const StoredValues values{op, context, batch};
  const AccessCheck::Options options = {
      .reads = semantics.reads,
      .synchronizes = semantics.strong,
      .releases = semantics.strong && !load && (semantics.strength.releases() || warp.order.has_fenced(context.lanes)),
      .used_bytes = semantics.used_bytes,
      .values = store ? &values : nullptr};
  state_.flag_accesses.clear();
  for (std::uint32_t rest = context.lanes & context.predicate(semantics.selected); rest != 0; rest &= ~batch.lanes) {
    locate_batch(context, op, rest, use, batch);
    const unsigned leader = first_lane(rest);
    const PtxTarget target = locate(context, op.addresses[0], leader, {use, op.bytes, op.bytes});
    if (!target.is_shared() && target.space != PtxSpace::kGlobal) continue;
    const std::uint64_t base = target.address - batch.offsets[leader];
    warp.order.history().for_each(batch.lanes, [&](std::uint32_t lanes, const History& history) {
      AccessCheck check(state_, warp, history, model, options);
      check.select(owner_of(warp, target));
      check.add_lanes(lanes, base, batch.offsets);
      check.finish();
    });
  }
  changes_before_ = context.block.device->memory_changes;
}

// An atomic that changes nothing, such as a vain try for a lock, releases nothing: nobody can tell that it has run.
void RaceChecker::Observer::synchronize(const PtxContext& context, const Semantics& semantics) {
  TrackedWarp& warp = enter(context);
  const bool changed = context.block.device->memory_changes != changes_before_;
  synchronize_through_flags(state_, warp, semantics, changed || semantics.role == Role::kStore);
  if (semantics.observes) warp.note_sync(SyncKind::kFlag, context.lanes);
}

void RaceChecker::Observer::check_rows(const PtxContext& context) {
  TrackedWarp& warp = enter(context);
  const bool load = rows_.front().second.use == MemoryUse::kLoad;
  Access model = warp.event(load ? AccessUse::kRead : AccessUse::kWrite, 0);
  model.joint = true;
  const History history = warp.order.history().at(first_lane(context.lanes));
  AccessCheck check(state_, warp, history, model, {.reads = load});
  for (const auto& [row, access] : rows_) {
    check.select(owner_of(warp, row));
    check.add_range(context.lanes, row.address, access.bytes);
  }
  check.finish();
}

// It follows the instruction's `after` at once.
void RaceChecker::Observer::operation_issued(const WarpRun& run, const Operation& operation, Cycle /*now*/) {
  TrackedWarp& warp = warp_of(run);
  warp.requests.set(operation.lanes, {warp.site});
  if (!is_mbarrier(operation.opcode)) return barrier_issued(state_.findings, warp, operation, semantics_->strength);
  if (!MbarrierCheck::can_name(warp, index(operation.rank), operation.address)) return;
  MbarrierCheck(state_, warp, index(operation.rank), operation.address).issued(operation, semantics_->strength);
}

void RaceChecker::Observer::lanes_woken(const WarpRun& run, const BarrierRequest& request, std::uint32_t result,
                                        Cycle now) {
  const Operation& operation = request.operation;
  if (!waits_for_others(operation.opcode) || (is_mbarrier(operation.opcode) && result == 0)) return;
  TrackedWarp& warp = warp_of(run);
  const TrackedWarp::Request asked = warp.requests.at(first_lane(operation.lanes));
  warp.site = asked.site;
  warp.now = now;
  if (!is_mbarrier(operation.opcode)) return barrier_woken(warp, operation);
  if (!MbarrierCheck::can_name(warp, index(operation.rank), operation.address)) return;
  MbarrierCheck(state_, warp, index(operation.rank), operation.address)
      .passed(operation.lanes, asked, warp.block->cluster->instructions->at(operation.tag).strength);
}

RaceChecker::RaceChecker(Gpu& gpu) : observer_(std::make_unique<Observer>(gpu)) {
  gpu.add_observer(*observer_);
  gpu.watch_instructions(*observer_);
}

RaceChecker::~RaceChecker() = default;

void RaceChecker::order_launches(LaunchOrder precedes) { observer_->findings().precedes = std::move(precedes); }

const Gpu& RaceChecker::gpu() const { return observer_->findings().gpu(); }
std::span<const Race> RaceChecker::races() const { return observer_->findings().races(); }

}  // namespace cbar
