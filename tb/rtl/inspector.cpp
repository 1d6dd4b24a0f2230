#include "tb/rtl/inspector.h"

#include <verilated.h>

#include <algorithm>

#include "sc_models/ports/context.h"
#include "sc_models/ports/fields.h"

namespace cbar {
namespace {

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
  const std::uint64_t open = *fill(state, answer.data());

  state.block.named = {};
  for (const unsigned id : Members(open)) fill(state.block.named[id], ask(Question::kRound, index(slot), id).data());

  state.block.warps.resize(std::popcount(state.place.warps));
  auto warp_state = state.block.warps.begin();
  for (const unsigned warp : Members(state.place.warps)) inspect_warp(warp, now, *warp_state++);
}

void UnitInspector::inspect_warp(unsigned warp, Cycle now, WarpState& state) const {
  const Answer answer = ask(Question::kWarp, warp);
  const LaneMask syncing = *fill(state, answer.data());

  const auto to_deadline = static_cast<std::int32_t>(state.park.remaining - static_cast<std::uint32_t>(now));
  state.park.remaining = state.park.lanes != 0 ? std::max(to_deadline, 0) : 0;

  state.syncs.clear();
  for (const unsigned lane : Members(syncing)) {
    add_syncing_lane(state.syncs, lane, ask(Question::kSyncMask, warp, lane)[0]);
  }
}

}  // namespace cbar
