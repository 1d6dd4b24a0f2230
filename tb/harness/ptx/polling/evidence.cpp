#include "tb/harness/ptx/polling/evidence.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <numeric>

namespace cbar {
namespace {

PtxAccess access_of(const PtxOp& op) {
  return {op.effect == PtxEffect::kLoad ? MemoryUse::kLoad : MemoryUse::kStore, op.bytes, op.bytes};
}

// Returns the doubt in what one lane reads from its stack, and marks what it writes there.
Doubt access_stack(Path& path, const PtxOp& op, const PtxTarget& place, unsigned lane, Doubt sources) {
  std::uint8_t* const marks = path.local_doubts.at(lane, place.address);
  const std::uint8_t read =
      op.effect == PtxEffect::kStore ? 0 : std::accumulate(marks, marks + op.bytes, 0, std::bit_or());
  if (op.effect != PtxEffect::kLoad) std::fill_n(marks, op.bytes, read | sources.causes_in(lane));
  return {read != 0 ? 1U << lane : 0, read};
}

}  // namespace

bool Evidence::access(Path& path, const PtxOp& op, PtxContext& context, Doubt doubt) {
  struct Written {
    PtxTarget place;
    unsigned lane;
    std::array<std::uint8_t, 128> before;
  };
  const bool writes = op.effect != PtxEffect::kLoad;
  const std::uint32_t lost = path.doubt_in(op.addresses[0].base).lanes;
  Doubt result;
  if (lost != 0) {
    lost_polled_address |= op.flags.polls;
    proof_.brief = false;
    profiles_may_help |= op.flags.polls || writes;
    const bool by_profile = trusts_profiles_ && (op.flags.polls || writes);
    if (by_profile ? !access_by_profile(path, op, context, doubt) : writes) return false;
    result = by_profile ? Doubt{lost, cause_of(path)} : Doubt::free(lost);
  }
  context.lanes &= ~lost;
  std::vector<Written> written;
  for_each_lane(context.lanes, [&](unsigned lane) {
    const PtxTarget place = locate(context, op.addresses[0], lane, access_of(op));
    if (place.space == PtxSpace::kLocal) result |= access_stack(path, op, place, lane, doubt);
    if (place.space >= PtxSpace::kLocal) return;
    if (op.destination_count > 0) result |= note_load(path, op, place, 1U << lane);
    if (writes) std::copy_n(place.host, op.bytes, written.emplace_back(Written{place, lane}).before.begin());
  });
  const std::uint64_t changes = context.block.device->memory_changes;
  op.run(op, context);
  context.block.device->memory_changes = changes;
  for (const auto& [place, lane, before] : written) {
    const std::uint8_t causes = doubt.causes_in(lane);
    if (causes == 0 && std::memcmp(place.host, before.data(), op.bytes) == 0) continue;
    note_change(place, op.bytes, change_by(causes));
    proof_.rewritten_since = std::min(proof_.rewritten_since, history_.profile(path.pc).last_but_one);
    std::copy_n(before.begin(), op.bytes, place.host);
  }
  path.set_results(op, result);
  return true;
}

// Whoever reads a relayed value may depend on the loads that it came from.
Change Evidence::change_by(std::uint8_t causes) {
  if (causes == 0) return Change::kRepeating;
  if (!trusts_profiles_ || (causes & Doubt::kFree) != 0) return Change::kFree;
  assumed_causes_ |= causes;
  return Change::kRelayed;
}

bool Evidence::access_by_profile(Path& path, const PtxOp& op, const PtxContext& context, Doubt doubt) {
  WarpHistory::Profile& profile = assume_profile(path.pc, {});
  profile.follows_addresses = true;
  if (!profile.goes_round) proof_.repeated_since = 0;
  if (profile.addresses.size() > WarpHistory::Profile::kMostAddresses) return false;
  const std::uint8_t* first = nullptr;
  for (const std::uint64_t address : profile.addresses) {
    const PtxTarget place = locate(context, op.addresses[0].space, address, first_lane(path.lanes), access_of(op));
    if (place.space >= PtxSpace::kLocal) {
      if (op.effect != PtxEffect::kStore) return false;
      for_each_lane(path.lanes, [&](unsigned lane) { access_stack(path, op, place, lane, Doubt::free(kEveryLane)); });
      continue;
    }
    if (op.effect != PtxEffect::kLoad) note_change(place, op.bytes, change_by(doubt.causes));
    if (op.destination_count == 0) continue;
    if (note_load(path, op, place, path.lanes).causes == Doubt::kFree) return false;
    if (first == nullptr) first = place.host;
    if (std::memcmp(first, place.host, op.bytes) != 0) searching_causes_ |= cause_of(path);
  }
  return true;
}

std::optional<Change> Evidence::change_at(const PtxTarget& place, std::uint32_t bytes) const {
  std::optional<Change> worst;
  for (const ChangedBytes* changed : {&proof_.changed, &others_}) {
    const auto end = changed->lower_bound(place.host + bytes);
    for (auto byte = changed->lower_bound(place.host); byte != end; ++byte) {
      worst = std::max(worst, std::optional(byte->second));
    }
  }
  return worst;
}

void Evidence::note_change(const PtxTarget& place, std::uint32_t bytes, Change change) {
  for (std::uint32_t i = 0; i < bytes; ++i) {
    const auto [entry, added] = proof_.changed.try_emplace(place.host + i, change);
    outdated_ |= added || entry->second < change;
    entry->second = std::max(entry->second, change);
  }
}

// Returns the doubt in the result. If polling loops change the bytes, only a poll or a relayed value is followed.
Doubt Evidence::note_load(const Path& path, const PtxOp& op, const PtxTarget& place, std::uint32_t lanes) {
  const std::optional<Change> change = change_at(place, op.bytes);
  if (change && (*change == Change::kFree || (*change == Change::kRepeating && !op.flags.polls)))
    return Doubt::free(lanes);
  const auto kind = place.is_shared() ? PolledObject::Kind::kShared : PolledObject::Kind::kGlobal;
  note_polled(path, {kind, place.rank, place.address, path.pc, lanes, {place.host, op.bytes}, change.has_value()});
  if (!change) return {};
  proof_.brief &= op.effect == PtxEffect::kAtomic;  // Who watches a count with loads waits for its end.
  profiles_may_help = true;
  contended_causes_[place.host] |= cause_of(path);
  return {lanes, cause_of(path)};
}

// Under -G every atomic is in one function, so loads are told apart by their callers too.
std::uint8_t Evidence::cause_of(const Path& load) {
  std::vector<std::uint32_t> site = call_stack(load.threads, first_lane(load.lanes), load.depth);
  site.push_back(load.pc);
  return load_causes_.try_emplace(site, 1U << load_causes_.size() % Doubt::kLoadCauses).first->second;
}

void Evidence::note_polled(const Path& path, PolledObject object) {
  const auto [entry, added] =
      polled_numbers_.try_emplace({object.pc, object.rank, object.address}, proof_.polled.size());
  if (!added) {
    proof_.polled[entry->second].lanes |= object.lanes;
    return;
  }
  object.callers = call_stack(path.threads, first_lane(path.lanes), path.depth);
  proof_.polled.push_back(std::move(object));
}

// Only the `steady` lanes wait for what they ask about.
void Evidence::note_request(const Path& path, const PtxOp& op, PtxContext& context, std::uint32_t steady) {
  const bool asks = op.flags.polls || op.request == StepKind::kWarpSync || op.request == StepKind::kCopyWait;
  proof_.synchronizes |= !asks;
  if (!asks) expect_repeats(path.pc);
  if (!op.flags.polls) return;
  if (op.request != StepKind::kMbarrier) {
    return note_polled(path, {PolledObject::Kind::kClusterStatus, 0, 0, path.pc, steady});
  }
  const std::uint32_t lost = path.doubt_in(op.addresses[0].base).lanes;
  lost_polled_address |= lost != 0;
  const MbarrierStep& step = context.out.mbarrier;
  for (std::uint32_t rest = steady & ~lost; rest != 0; rest &= ~context.lanes) {
    context.lanes = rest;
    op.run(op, context);
    note_polled(path, {PolledObject::Kind::kMbarrier, step.rank, step.offset, path.pc, context.lanes});
  }
}

bool Evidence::is_failing(const Path& path, const PtxOp& op, PtxContext& context) const {
  if (failing_.empty() || op.request != StepKind::kMbarrier || !op.flags.polls) return false;
  const MbarrierStep& step = context.out.mbarrier;
  const auto is_same = [&](const MbarrierStep& wait) {
    return std::tie(wait.rank, wait.offset, wait.parity) == std::tie(step.rank, step.offset, step.parity);
  };
  for (std::uint32_t rest = path.lanes; rest != 0; rest &= ~context.lanes) {
    context.lanes = rest;
    op.run(op, context);
    if (std::ranges::none_of(failing_, is_same)) return false;
  }
  return true;
}

// A request with the same operands gets the answer that it got last time.
bool Evidence::answer(Path& path, const PtxOp& op, PtxContext& context, Doubt doubt) {
  doubt |= path.doubt_in(op.addresses[0].base);
  if (doubt.lanes == 0 && is_failing(path, op, context)) {
    note_request(path, op, context, path.lanes);
    context.blend_predicate(op.destinations[0], path.lanes, 0);
    path.set_results(op, {});
    return true;
  }
  const WarpHistory::Answer* answer = history_.answer(path.pc);
  if (answer == nullptr || (path.lanes & ~answer->lanes) != 0) return false;
  proof_.stale |= answer->stale;
  std::uint32_t unsteady = answer->varied | answer->outdated;
  for_each_lane(path.lanes & ~doubt.lanes, [&](unsigned lane) {
    if (!answer->of_lane[lane].is_for(WarpHistory::hash_operands(op, context, lane))) unsteady |= 1U << lane;
  });
  note_request(path, op, context, path.lanes & ~unsteady);
  doubt |= Doubt::free(unsteady & path.lanes);
  if (doubt.lanes != 0 && op.unit != InstructionClass::kMbarrier) doubt.lanes = kEveryLane;
  for_each_lane(path.lanes, [&](unsigned lane) {
    const auto& results = answer->of_lane[lane].results;
    for (unsigned i = 0; i < op.destination_count; ++i) context.write(op.destinations[i], lane, results[i]);
    for (const PtxFrameSlot slot : op.results) {
      std::memcpy(path.threads.local.at(lane, context.read32(kFramePointer, lane) + slot.offset), results.data(),
                  std::min<std::size_t>(slot.bytes, sizeof results[0]));
    }
  });
  path.set_results(op, doubt);
  path.set_frame_results(op, doubt);
  return true;
}

WarpHistory::Profile& Evidence::expect_repeats(std::uint32_t pc) {
  WarpHistory::Profile& profile = history_.profile(pc);
  proof_.repeated_since = std::min(proof_.repeated_since, profile.last_but_one);
  return profile;
}

// A condition on two loads that each go through different values may just not have met the right pair yet.
bool Evidence::has_profile(Doubt guard) const {
  return trusts_profiles_ && (guard.causes & Doubt::kFree) == 0 &&
         std::popcount<std::uint8_t>(guard.causes & searching_causes_) < 2;
}

WarpHistory::Profile& Evidence::assume_profile(std::uint32_t pc, Doubt guard) {
  assumed_causes_ |= guard.causes;
  proof_.assumes = true;
  return expect_repeats(pc);
}

void Evidence::start_again() {
  proof_ = {.changed = std::move(proof_.changed)};
  polled_numbers_.clear();
  outdated_ = false;
}

PollingProof Evidence::proof(const PtxCode& code) {
  // A loop does not wait for a contended value that decides no branch.
  std::erase_if(proof_.polled, [&](const PolledObject& object) {
    return object.contended && (contended_causes_[object.bytes.data()] & assumed_causes_) == 0;
  });
  const auto is_plain = [&](const PolledObject& object) {
    return !code.ops[object.pc].flags.polls && !object.contended;
  };
  if (!std::all_of(proof_.polled.begin(), proof_.polled.end(), is_plain)) std::erase_if(proof_.polled, is_plain);
  return std::move(proof_);
}

}  // namespace cbar
