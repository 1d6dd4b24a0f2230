#include "tb/harness/races/semantics.h"

#include <algorithm>
#include <string_view>
#include <unordered_set>

#include "tb/harness/ptx/syntax/syntax.h"

namespace cbar {
namespace {

using Role = Semantics::Role;

bool has_modifier(const PtxOp& op, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(op.statement->modifiers, [&](std::string_view modifier) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return modifier.starts_with(prefix); });
  });
}

bool overlap(PtxOperand a, PtxOperand b) {
  return a.is_register && b.is_register && (a.rows == 0) == (b.rows == 0) && a.index < b.index + b.slots() &&
         b.index < a.index + a.slots();
}

// Whether any path from the instruction reads the register before it is written again.
bool is_used(const PtxCode& code, const PtxOp& from, PtxOperand result) {
  std::vector<std::uint32_t> open = {from.next};
  std::unordered_set<std::uint32_t> seen;
  while (!open.empty()) {
    const std::uint32_t pc = open.back();
    open.pop_back();
    if (pc >= code.ops.size() || !seen.insert(pc).second) continue;
    const PtxOp& op = code.ops[pc];
    bool read = false;
    bool written = false;
    for_each_read(op, [&](PtxOperand operand) { read |= overlap(operand, result); });
    for_each_write(op, [&](PtxOperand operand) { written |= overlap(operand, result); });
    if (read) return true;
    if (written && !op.guarded()) continue;
    if (op.effect == PtxEffect::kBranch) open.insert(open.end(), op.targets.begin(), op.targets.end());
    if (op.falls_through()) open.push_back(op.next);
  }
  return false;
}

// If a load's value, and all that is computed from it, is only one side of a selp whose predicate is already known,
// the predicate that chooses that side.
PtxOperand selecting_predicate(const PtxCode& code, const PtxOp& load) {
  constexpr unsigned kMostInstructions = 64;
  std::vector<PtxOperand> values(load.destinations.begin(), load.destinations.begin() + load.destination_count);
  std::vector<PtxOperand> written;
  const auto is_in = [](const std::vector<PtxOperand>& set, PtxOperand operand) {
    return std::ranges::any_of(set, [&](PtxOperand each) { return overlap(each, operand); });
  };
  const PtxOp* op = &load;
  for (unsigned count = 0; count < kMostInstructions && op->next < code.ops.size(); ++count) {
    op = &code.ops[op->next];
    bool reads = false;
    for_each_read(*op, [&](PtxOperand operand) { reads |= is_in(values, operand); });
    const bool computes = op->effect == PtxEffect::kNone || (op->effect == PtxEffect::kLoad && !reads);
    if (!computes || op->guarded() || op->statement == nullptr) break;
    const bool chooses = op->statement->mnemonic == "selp" && !is_in(written, op->sources[2]) &&
                         is_in(values, op->sources[0]) != is_in(values, op->sources[1]);
    PtxOperand predicate = op->sources[2];
    predicate.negated ^= is_in(values, op->sources[1]) ? 1 : 0;
    for_each_write(*op, [&](PtxOperand operand) {
      std::erase(values, operand);
      if (reads && !chooses) values.push_back(operand);
      written.push_back(operand);
    });
    if (!chooses) continue;
    const bool escapes = std::ranges::any_of(values, [&](PtxOperand value) { return is_used(code, *op, value); });
    return escapes ? kAlwaysTrue : predicate;
  }
  return kAlwaysTrue;
}

Semantics describe_access(const PtxCode& code, const PtxOp& op) {
  const bool atomic = op.effect == PtxEffect::kAtomic;
  const bool load = op.effect == PtxEffect::kLoad;
  const bool is_volatile = has_modifier(op, {"volatile", "cv"});
  const bool ordered = has_modifier(op, {"relaxed", "acq", "release"});
  Semantics semantics{.role = atomic ? Role::kAtomic
                              : load ? Role::kLoad
                                     : Role::kStore,
                      .strength = {op.order, is_volatile ? MemoryScope::kSystem : op.scope},
                      .strong = atomic || is_volatile || ordered,
                      .used_bytes = static_cast<std::uint32_t>(low_bits(op.bytes))};
  if (load && op.destination_count > 1) {
    const unsigned size = op.bytes / op.destination_count;
    for (unsigned i = 0; i < op.destination_count; ++i) {
      if (!is_used(code, op, op.destinations[i])) semantics.used_bytes &= ~(low_bits(size) << i * size);
    }
    if (semantics.used_bytes == 0) return {};
  }
  if (load && !semantics.strong) semantics.selected = selecting_predicate(code, op);
  const bool used = load || (op.destination_count > 0 && is_used(code, op, op.destinations[0]));
  // Cooperative Groups clear the bits that they will use, with red.and.
  semantics.reads = used || (atomic && !has_modifier(op, {"exch", "and"}));
  semantics.observes = semantics.strong && used;
  semantics.acquires = semantics.strong && op.destination_count > 0;
  semantics.draws_ticket = atomic && used && !ordered && has_modifier(op, {"inc", "add"});
  return semantics;
}

Semantics describe_fence(const PtxOp& op) {
  if (has_modifier(op, {"mbarrier_init"})) return {.role = Role::kInitFence};
  const bool restricted = has_modifier(op, {"sync_restrict"});
  if (!has_modifier(op, {"proxy"})) return {Role::kFence, {op.order, restricted ? MemoryScope::kCluster : op.scope}};
  if (!has_modifier(op, {"async"})) return {};
  return {.role = Role::kProxyFence,
          .fences_shared = !has_modifier(op, {"global"}),
          .fences_global = !restricted && !has_modifier(op, {"shared"})};
}

}  // namespace

Instructions::Instructions(const PtxCode& code)
    : code_(&code),
      has_products_(std::ranges::count(code.ops, StepKind::kProduct, &PtxOp::request) != 0),
      semantics_(code.ops.size()) {}

Semantics Instructions::describe(std::uint32_t pc) const {
  const PtxOp& op = code_->ops[pc];
  if (op.statement == nullptr) return {.role = op.request == StepKind::kOrdinary ? Role::kNone : Role::kStep};
  const std::string_view mnemonic = op.statement->mnemonic;
  if (mnemonic == "fence" || mnemonic == "membar") return describe_fence(op);
  if (is_among<PtxEffect::kLoad, PtxEffect::kStore, PtxEffect::kAtomic>(op.effect) && op.bytes != 0) {
    using enum PtxSpace;
    const bool may_be_shared = is_among<kGeneric, kGlobal, kShared, kCluster>(op.addresses[0].space);
    return may_be_shared ? describe_access(*code_, op) : Semantics{};
  }
  if (op.request == StepKind::kOrdinary) return {};
  return {.role = Role::kStep,
          .strength = {op.order, op.scope},
          .strong = op.flags.reduces,
          .async_proxy = has_modifier(op, {"bulk"}),
          .source_only = has_modifier(op, {"read"})};
}

std::uint32_t Instructions::in_calls(const PtxContext& context) {
  std::vector<std::uint32_t> key = call_stack(context.threads, first_lane(context.lanes), context.depth);
  key.push_back(context.out.pc);
  const auto [entry, added] = numbers_.try_emplace(std::move(key), semantics_.size() + called_.size());
  if (added) called_.push_back({context.out.pc, {entry->first.begin(), entry->first.end() - 1}});
  return entry->second;
}

CallSite Instructions::site(std::uint32_t number) const {
  return number < semantics_.size() ? CallSite{number} : called_[number - semantics_.size()];
}

}  // namespace cbar
