#include "tb/env/coverage/cover_groups.h"

#include <algorithm>
#include <cctype>

#include "sc_models/ports/mbarrier_word.h"
#include "sc_models/ports/names.h"
#include "sc_models/registers/register_map.h"

namespace cbar {
namespace {

using Axis = std::vector<std::string>;

struct GroupDefinition {
  std::string name;
  std::vector<Axis> axes;
  bool (*possible)(const CoverIndex&) = nullptr;
};

template <NamedEnum Enum>
Axis all() {
  return {kNames<Enum>.begin(), kNames<Enum>.end()};
}

Axis numbers(unsigned count) {
  Axis bins;
  for (unsigned number = 0; number < count; ++number) bins.push_back(std::to_string(number));
  return bins;
}

Axis register_names() {
  Axis names;
  for (const RegisterInfo& info : BarrierMap::kRegisters) {
    std::string& lower = names.emplace_back(info.name);
    std::transform(lower.begin(), lower.end(), lower.begin(), [](unsigned char c) { return std::tolower(c); });
  }
  return names;
}

template <class Enum>
bool is_one_of(unsigned position, std::initializer_list<Enum> values) {
  return std::find(values.begin(), values.end(), static_cast<Enum>(position)) != values.end();
}

bool operation_possible(const CoverIndex& at) {
  return at[1] != index(CoverLanes::kCopy) || may_lack_lanes(static_cast<Opcode>(at[0]));
}

bool outcome_possible(const CoverIndex& at) {
  const auto opcode = static_cast<Opcode>(at[0]);
  if (at[1] == index(CoverOutcome::kSilent)) return !is_query(opcode) || may_send(opcode);
  if (at[1] == index(CoverOutcome::kDropped)) return true;
  if (is_mbarrier(opcode)) return may_be_remote(opcode);
  return !is_one_of(at[0], {Opcode::kExit, Opcode::kGroupSync, Opcode::kClusterStatus});
}

bool fault_possible(const CoverIndex& at) {
  const auto opcode = static_cast<Opcode>(at[1]);
  switch (static_cast<FaultKind>(at[0])) {
    case FaultKind::kCountMismatch:
    case FaultKind::kBadCount:
    case FaultKind::kMixedReduction:
      return is_named(opcode);
    case FaultKind::kBadBarrierId:
      return opcode_info(opcode).reads("id");
    case FaultKind::kArrivedTwice:
      return opcode == Opcode::kSync || opcode == Opcode::kArrive;
    case FaultKind::kDifferentSites:
      return is_named(opcode) && waits_for_others(opcode);
    case FaultKind::kDivergentBarrier:
      return gathers_lanes(opcode);
    case FaultKind::kBadMask:
      return is_warp_sync(opcode);
    case FaultKind::kDoubleArrive:
      return opcode == Opcode::kClusterArrive;
    case FaultKind::kWaitWithoutArrive:
      return opcode == Opcode::kClusterWait;
    case FaultKind::kMbarrierInvalid:
    case FaultKind::kBadAddress:
      return is_mbarrier(opcode);
    case FaultKind::kIncompleteBarrier:
      return opcode == Opcode::kExit;
    default:
      return false;
  }
}

bool exit_fault_possible(const CoverIndex& at) {
  return is_one_of(at[0], {FaultKind::kCountMismatch, FaultKind::kMixedReduction, FaultKind::kArrivedTwice,
                           FaultKind::kDifferentSites});
}

bool named_round_possible(const CoverIndex& at) {
  const auto opcode = static_cast<Opcode>(at[0]);
  return is_named(opcode) && (opcode != Opcode::kArrive || at[1] == 1);
}

bool answer_possible(const CoverIndex& at) {
  return is_reduction(static_cast<Opcode>(at[0])) ||
         is_one_of(at[0], {Opcode::kClusterTest, Opcode::kMbarTestWait, Opcode::kMbarTryWait});
}

bool mbarrier_possible(const CoverIndex& at) {
  const auto opcode = static_cast<Opcode>(at[0]);
  return at[1] == 0 ? is_mbarrier(opcode) : may_be_remote(opcode);
}

bool mbarrier_fault_possible(const CoverIndex& at) {
  const auto opcode = static_cast<Opcode>(at[1]);
  if (!mbarrier_possible({at[1], at[2]})) return false;
  switch (static_cast<FaultKind>(at[0])) {
    case FaultKind::kExitedBlockAccess:
      return at[2] == 1;
    case FaultKind::kMbarrierInvalid:
      return opcode != Opcode::kMbarInit;
    case FaultKind::kMbarrierRange:
      return opcode != Opcode::kMbarInval && !is_poll(opcode);
    case FaultKind::kMbarrierReinit:
      return opcode == Opcode::kMbarInit;
    default:
      return false;
  }
}

bool command_possible(const CoverIndex& at) {
  return at[1] == 0 ||
         is_one_of(at[0], {CommandKind::kQuiesce, CommandKind::kAbort, CommandKind::kFree, CommandKind::kSave});
}

// Nothing is selected while a follow-up or a probe executes, and a follow-up comes after such a pause. mbarrier steps
// and notices do not follow their own kind, and a command holds back the SM's next input.
bool step_pair_possible(const CoverIndex& at) {
  if (is_one_of(at[0], {UnitStep::kFollowUp, UnitStep::kProbe}) || at[1] == index(UnitStep::kFollowUp)) return false;
  if (at[0] == index(UnitStep::kCommand)) return !is_one_of(at[1], {UnitStep::kCommand, UnitStep::kOperation});
  return at[0] != at[1] || !is_one_of(at[0], {UnitStep::kMbarrier, UnitStep::kNotice});
}

bool register_possible(const CoverIndex& at) {
  if (BarrierMap::kRegisters[at[0]].offset == BarrierMap::kParityErrors.offset) return false;  // No bit flips here.
  const RegisterAccess access = BarrierMap::kRegisters[at[0]].access;
  return access != (at[1] == 0 ? RegisterAccess::kWriteOnly : RegisterAccess::kReadOnly);
}

// In the order of CoverGroup.
std::vector<GroupDefinition> group_definitions() {
  const Axis counted = {"all_warps", "counted"};
  const Axis side = {"local", "remote"};
  const Axis families = {"exit", "warp_sync", "named", "cluster", "mbarrier"};
  const Axis flow = {"taken", "stalled", "refused"};
  const Axis access = {"read", "write"};
  const Axis flags = {"running", "arrived", "group_arrived", "both_arrived", "exited", "arrived_and_exited"};
  return {
      {"operation", {all<Opcode>(), {"all_lanes", "some_lanes", "copy"}}, operation_possible},
      {"outcome", {all<Opcode>(), {"wakes", "silent", "dropped"}}, outcome_possible},
      {"fault", {all<FaultKind>(), all<Opcode>()}, fault_possible},
      {"exit_fault", {all<FaultKind>()}, exit_fault_possible},
      {"exit_completes",
       {{"gather", "warp_sync", "named"}, {"once", "again"}},
       [](auto& at) { return at[1] == 0 || at[0] == 1; }},
      {"named_round", {all<Opcode>(), counted, {"one_warp", "some_warps", "largest_block"}}, named_round_possible},
      {"named_id", {numbers(kNamedBarriers), counted}},
      {"answer", {all<Opcode>(), {"zero", "nonzero"}}, answer_possible},
      {"status",
       {{"none_begun", "some_begun", "all_begun"}, {"none_done", "some_done", "all_done"}},
       [](auto& at) { return at[0] == 2 || at[1] != 2; }},
      {"release",
       {{"one_block", "some_blocks", "largest_cluster"}, {"cluster", "group", "both"}, {"one_slot", "many_slots"}},
       [](auto& at) { return at[0] != 0 || (at[2] == 0 && at[1] != 2); }},
      {"join", {flags, {"even", "odd"}}},
      {"report", {flags}, [](auto& at) { return at[0] != 0 && at[0] != 3; }},
      {"mbarrier", {all<Opcode>(), side, {"alone", "queued"}}, mbarrier_possible},
      {"mbarrier_fault", {all<FaultKind>(), all<Opcode>(), side}, mbarrier_fault_possible},
      {"mbarrier_word",
       {{"no_pending", "some_pending", "most_pending"}, {"negative_tx", "no_tx", "positive_tx"}, {"even", "odd"}}},
      {"unpark", {{"timed_out", "passed"}}},
      {"command", {all<CommandKind>(), {"healthy", "frozen"}}, command_possible},
      {"context", {all<ContextPart>(), {"saved_zero", "saved", "restored"}}},
      {"block", {{"one_warp", "some_warps", "largest_block"}, {"whole_warps", "partial_warp"}, {"alone", "clustered"}}},
      {"full", {{"slots", "warps", "reads"}}},
      {"operation_pair",
       {families, families, {"same_warp", "same_block", "other_block"}},
       [](auto& at) { return at[0] != 0; }},
      {"step_pair", {all<UnitStep>(), all<UnitStep>()}, step_pair_possible},
      {"up", {all<UpKind>(), flow}},
      {"down", {all<DownKind>(), flow}},
      {"memory", {access, {"taken", "stalled"}}},
      {"offer", {{"operation", "command"}, {"refused", "taken"}}},
      {"register", {register_names(), {"read_nonzero", "written"}}, register_possible},
      {"bus", {access, {"ok", "error"}, {"quiet", "interrupting"}}},
      {"reset", {{"waiters", "message", "read", "alarm", "transfer"}}},
      {"clock", {{"wakes_up", "skips_to_alarm", "alarm_wraps"}, {"running", "gated"}}},
      {"votes", {{"whole_warp", "all_but_one", "largest_block"}}},
      {"near_mask", {numbers(HardwareSizes{}.lanes)}},
      {"near_kind", {numbers(std::bit_width(opcode_info(Opcode::kCollective).operand("id").most))}},
      {"near_tag", {numbers(kTagBits)}},
      {"last_bit", {{"pending", "tx"}, numbers(std::bit_width(unsigned{MbarrierWord::kLimit}))}},
      {"rounds_carry", {numbers(kRoundBits + 1)}},
      {"deadline_carry", {numbers(kTimeBits + 1)}},
      {"counter_carry", {numbers(kTimeBits + 1)}},
      {"timer_wrap", {{"try_wait", "watchdog"}, {"sign", "zero"}, {"running", "gated"}}},
      {"link", {numbers(kMaxLinks), {"up", "down"}}},
      {"rank", {numbers(kMaxRanks), {"arrives", "is_target"}}},
      {"top_index", {{"slot", "warp", "cluster"}}},
      {"control", {all<CommandKind>(), {"taken", "gives_way", "refused"}}},
      {"load", {{"operations", "wakes"}, {"1", "2", "4", "8", "16"}}},
  };
}

}  // namespace

CoverTable::CoverTable() {
  for (const GroupDefinition& group : group_definitions()) {
    Cross& cross = crosses_.emplace_back(Cross{{1, 1, 1}});
    for (std::size_t axis = 0; axis < group.axes.size(); ++axis) cross.sizes[axis] = group.axes[axis].size();
    const CoverIndex& sizes = cross.sizes;
    cross.points.resize(sizes[0] * sizes[1] * sizes[2]);
    for (unsigned cell = 0; cell < cross.points.size(); ++cell) {
      const CoverIndex at = {cell / sizes[2] / sizes[1], cell / sizes[2] % sizes[1], cell % sizes[2]};
      if (group.possible != nullptr && !group.possible(at)) continue;
      cross.points[cell] = names_.size();
      std::string& point = names_.emplace_back(group.name);
      for (std::size_t axis = 0; axis < group.axes.size(); ++axis) point += '.' + group.axes[axis][at[axis]];
    }
  }
}

std::optional<std::size_t> CoverTable::find(CoverGroup group, const CoverIndex& at) const {
  const Cross& cross = crosses_[index(group)];
  const CoverIndex& sizes = cross.sizes;
  // Broken hardware can show any value.
  if (at[0] >= sizes[0] || at[1] >= sizes[1] || at[2] >= sizes[2]) return std::nullopt;
  return cross.points[(at[0] * sizes[1] + at[1]) * sizes[2] + at[2]];
}

}  // namespace cbar
