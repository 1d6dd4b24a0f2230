#include "tb/harness/ptx/polling/history.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "tb/harness/ptx/isa/context.h"

namespace cbar {

void WarpHistory::begin_proof(const DeviceEnvironment& device) {
  for (auto& [pc, answer] : answers_) {
    if (mbarrier_changes_ != device.mbarrier_changes) answer.outdated = answer.lanes;
    answer.stale |= memory_changes_ != device.memory_changes;
  }
  mbarrier_changes_ = device.mbarrier_changes;
  memory_changes_ = device.memory_changes;
}

void WarpHistory::end_proof(bool proved) {
  for (auto& [pc, answer] : answers_) answer.varied = 0;
  if (!proved) forget_profiles();
}

bool WarpHistory::LaneAnswer::is_for(std::uint32_t hash) const {
  const auto end = operands.begin() + std::min<std::size_t>(operands_seen, operands.size());
  return std::find(operands.begin(), end, hash) != end;
}

std::uint32_t WarpHistory::hash_operands(const PtxOp& op, const PtxRegisters& registers, unsigned lane) {
  constexpr std::uint64_t kMixer = 0x9E37'79B9'7F4A'7C15;
  std::uint64_t hash = 0;
  for_each_read(op, [&](PtxOperand operand) { hash = std::rotl((hash + registers.read(operand, lane)) * kMixer, 32); });
  return static_cast<std::uint32_t>(hash);
}

void WarpHistory::finish_and_note(std::uint32_t pc, const PtxOp& op, PtxWake& wake) {
  RegisterRow hashes;  // first, because a result may overwrite an operand
  for_each_lane(wake.lanes, [&](unsigned lane) { hashes[lane] = hash_operands(op, wake, lane); });
  if (op.finish != nullptr) op.finish(op, wake);
  Answer& answer = answers_[pc];
  for_each_lane(wake.lanes, [&](unsigned lane) {
    std::array<std::uint64_t, 2> results = {op.results.empty() ? 0 : wake.result};
    for (unsigned i = 0; i < op.destination_count; ++i) results[i] = wake.read(op.destinations[i], lane);
    LaneAnswer& known = answer.of_lane[lane];
    const bool current = has_lane(answer.lanes & ~answer.outdated, lane);
    if (current && known.results != results) answer.varied |= 1U << lane;
    if (!current || known.results != results) known.operands_seen = 0;
    known.results = results;
    if (!known.is_for(hashes[lane])) known.operands[known.operands_seen++ % known.operands.size()] = hashes[lane];
  });
  answer.lanes |= wake.lanes;
  answer.outdated &= ~wake.lanes;
  answer.stale = false;
}

const WarpHistory::Answer* WarpHistory::answer(std::uint32_t pc) const {
  const auto found = answers_.find(pc);
  return found == answers_.end() ? nullptr : &found->second;
}

void WarpHistory::note_step(const PtxOp& op, const PtxContext& context, std::uint32_t active_lanes) {
  const auto found = profiles_.find(context.out.pc);
  if (found == profiles_.end()) return;
  Profile& profile = found->second;
  profile.ran |= context.lanes;
  profile.skipped |= active_lanes & ~context.lanes;
  profile.last_but_one = std::exchange(profile.last, context.now);
  if (!profile.follows_addresses || context.lanes == 0 || profile.addresses.size() > Profile::kMostAddresses) return;
  const auto address = [&](unsigned lane) { return context.read(op.addresses[0].base, lane) + op.addresses[0].offset; };
  for_each_lane(context.lanes, [&](unsigned lane) { profile.addresses.insert(address(lane)); });
  const std::uint64_t first = address(first_lane(context.lanes));
  if (std::exchange(profile.latest, first) == first) return;
  profile.goes_round |= first == profile.mark;
  if (std::has_single_bit(++profile.moves)) profile.mark = first;
}

bool WarpHistory::follows_addresses() const {
  return std::any_of(profiles_.begin(), profiles_.end(),
                     [](const auto& entry) { return entry.second.follows_addresses; });
}

}  // namespace cbar
