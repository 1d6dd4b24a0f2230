#include "tb/env/rtl/inspector.h"

#include <verilated.h>

#include <algorithm>
#include <cstring>

#include "sc_models/ports/context.h"
#include "sc_models/ports/fields.h"

namespace cbar {
namespace {

// One bit for each warp of the unit. Most warps need no more, which saves a question for each.
struct WarpSets {
  LaneMask all_lanes;
  WarpMask intricate;  // Some lanes have exited, gather, sync or are parked.
  WarpMask named_wait;
  WarpMask arrived;
  WarpMask owes_wait;
  WarpMask cluster_wait;
  WarpMask group_wait;
  std::array<WarpMask, 4> wait_id;  // A bit of it in each.

  void describe(unsigned warp, WarpState& state) const {
    const auto has = [warp](WarpMask set) { return (set >> warp & 1) != 0; };
    unsigned id = 0;
    for (unsigned place = 0; place < wait_id.size(); ++place) id |= (wait_id[place] >> warp & 1) << place;
    state.live = all_lanes;
    state.named_wait = has(named_wait);
    state.wait_id = static_cast<BarrierId>(state.named_wait ? id : 0);
    state.arrived = has(arrived);
    state.owes_wait = has(owes_wait);
    state.cluster_wait = has(cluster_wait);
    state.group_wait = has(group_wait);
    state.gather = {};
    state.park = {};
    state.syncs.clear();
  }
};

// Fills a record's fields in order, all but lists, and returns the first value that is left.
template <class Record>
const unsigned long long* fill(Record& record, const unsigned long long* values) {
  for_each_field(
      [&]<class Field>(const char*, Field& field) {
        if constexpr (PortRecord<Field>) {
          values = fill(field, values);
        } else if constexpr (std::is_scalar_v<Field>) {
          field = static_cast<Field>(*values++);
        }
      },
      record);
  return values;
}

}  // namespace

UnitInspector::UnitInspector(const VerilatedContext& context, const std::string& unit, Export function)
    : scope_(context.scopeFind((unit + ".u_inspector").c_str())), function_(function) {
  if (scope_ == nullptr) throw std::invalid_argument("the RTL has no cbar_unit named " + unit);
}

UnitInspector::Answer UnitInspector::ask(Question question, unsigned row, unsigned item) const {
  Answer answer;
  Verilated::dpiScope(static_cast<const VerilatedScope*>(scope_));
  function_(static_cast<int>(question), static_cast<int>(row), static_cast<int>(item), answer.data());
  return answer;
}

void UnitInspector::inspect(SlotId slot, Cycle now, SlotState& state) const {
  Answer answer = ask(Question::kSlot, index(slot));
  const bool occupied = answer[0] != 0;
  if (!occupied) answer = {};
  const unsigned long long* const rest = fill(state, answer.data());
  const std::uint64_t open = *rest;
  WarpSets sets;
  std::memcpy(&sets, rest + 1, sizeof sets);

  state.block.named = {};
  for (const unsigned id : Members(open)) fill(state.block.named[id], ask(Question::kRound, index(slot), id).data());

  state.block.warps.resize(std::popcount(state.place.warps));
  auto warp_state = state.block.warps.begin();
  for (const unsigned warp : Members(state.place.warps)) {
    sets.describe(warp, *warp_state);
    if ((sets.intricate & bit(warp)) != 0) inspect_lanes(warp, now, *warp_state);
    ++warp_state;
  }
}

void UnitInspector::inspect_lanes(unsigned warp, Cycle now, WarpState& state) const {
  const Answer answer = ask(Question::kWarp, warp);
  state.live = answer[0];
  const LaneMask syncing = *fill(state.park, fill(state.gather, &answer[1]));

  const auto to_deadline = static_cast<std::int32_t>(state.park.remaining - static_cast<std::uint32_t>(now));
  state.park.remaining = state.park.lanes != 0 ? std::max(to_deadline, 0) : 0;

  for (const unsigned lane : Members(syncing)) {
    const Answer sync = ask(Question::kSyncMask, warp, lane);
    add_syncing_lane(state.syncs, lane, sync[0], static_cast<std::uint8_t>(sync[1]));
  }
}

}  // namespace cbar
