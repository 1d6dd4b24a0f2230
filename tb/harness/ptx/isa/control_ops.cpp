// Branches, calls, the stack, and the ends of a thread.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "tb/harness/ptx/isa/decoder.h"

namespace cbar {
namespace {

using Kind = PtxExpression::Kind;

void branch_by_index(const PtxOp& op, PtxContext& context) {
  const std::uint32_t index = context.uniform(op.sources[0]);
  if (index >= op.targets.size())
    context.trap(fmt::format("brx.idx has {} targets, but its index is {}", op.targets.size(), index));
  context.next = op.targets[index];
}

void decode_branch(PtxDecoder& d) {
  d.take("uni");
  d.op.unit = InstructionClass::kBranch;
  d.op.effect = PtxEffect::kBranch;
  if (d.mnemonic() == "bra") {
    d.op.run = run_branch;
    return d.op.targets.push_back(d.builder.label(d.next().name).statement);
  }
  d.required_choice("idx");
  d.source(ptx_type("u32"));
  d.op.run = branch_by_index;
  for (const PtxExpression& name : d.builder.label(d.next().name).targets)
    d.op.targets.push_back(d.builder.label(name.name).statement);
}

std::uint64_t resident_threads(const BlockEnvironment& block) {
  const std::uint64_t warps = std::uint64_t{block.device->sms} * block.device->warps_per_sm;
  const std::uint64_t launched =
      std::min(block.launch->grid.volume(), warps) * align_to(block.launch->block.volume(), kPtxLanes);
  return std::min(launched, warps * kPtxLanes);
}

std::uint64_t stack_limit(const BlockEnvironment& block) {
  return std::min<std::uint64_t>(PtxLimits::kStackBytes, PtxLimits::kAllStackBytes / resident_threads(block));
}

// Keeps endless recursion in every thread at once from exhausting the host's memory. A GPU's default stack has 1 KiB.
void check_depth(PtxContext& context, std::uint32_t frame_bytes) {
  constexpr std::uint64_t kAllBytes = 256U << 20;
  constexpr std::uint64_t kAnyDepth = 64;
  const std::uint64_t fits = kAllBytes / resident_threads(context.block) / (sizeof(CallFrame) + frame_bytes);
  const std::uint64_t limit = std::clamp<std::uint64_t>(fits, kAnyDepth, PtxLimits::kCallDepth);
  if (context.depth >= limit) context.trap(fmt::format("in this launch, calls are limited to a depth of {}", limit));
}

// Moves one lane's stack pointer, and makes sure that there is memory below it.
void set_stack(PtxContext& context, unsigned lane, std::uint64_t top) {
  if (top > context.threads.local.stride() && top > stack_limit(context.block)) {
    context.trap(fmt::format("the stack overflows: in this launch a thread's local memory is limited to {} bytes",
                             stack_limit(context.block)));
  }
  context.threads.local.reserve(top);
  if (context.local_mirror != nullptr) context.local_mirror->reserve(top);
  context.write(kStackPointer, lane, top);
}

void copy_slots(PtxContext& context, unsigned lane, const std::vector<PtxFrameSlot>& to, std::uint32_t to_frame,
                const std::vector<PtxFrameSlot>& from, std::uint32_t from_frame) {
  for (LocalMemory* memory : {&context.threads.local, context.local_mirror}) {
    for (std::size_t i = 0; memory != nullptr && i < std::min(to.size(), from.size()); ++i) {
      const std::uint8_t* source = memory->at(lane, from_frame + from[i].offset);
      std::copy_n(source, std::min(to[i].bytes, from[i].bytes), memory->at(lane, to_frame + to[i].offset));
    }
  }
}

// Around a recursive call, the caller's registers wait on the stack, a word each.
std::uint32_t saved_bytes(const PtxRoutine& caller) {
  return (caller.rows + caller.predicates) * sizeof(std::uint32_t);
}

void move_saved(PtxContext& context, unsigned lane, const PtxRoutine& caller, std::uint32_t address, bool save) {
  std::uint8_t* at = context.threads.local.at(lane, address);
  for (std::uint32_t i = 0; i < caller.rows + caller.predicates; ++i, at += sizeof(std::uint32_t)) {
    const PtxOperand operand = i < caller.rows ? PtxOperand{caller.first_row + i, 1, 1}
                                               : PtxOperand{caller.first_predicate + i - caller.rows, 1, 0};
    std::uint32_t word = context.read(operand, lane);
    if (save) {
      std::memcpy(at, &word, sizeof word);
    } else {
      std::memcpy(&word, at, sizeof word);
      context.write(operand, lane, word);
    }
  }
}

const PtxRoutine& callee_of(const PtxOp& op, PtxContext& context) {
  if (op.source_count == 0) return context.code.routines[op.immediate];
  const std::uint64_t address = context.narrow([&](unsigned lane) { return context.read(op.sources[0], lane); });
  const std::uint64_t number = (address - kFunctionWindow) / kFunctionStride;
  if (address % kFunctionStride == 0 && number < context.code.routines.size() &&
      context.code.routines[number].callable) {
    return context.code.routines[number];
  }
  throw ExecutionFault{ExecutionFault::Kind::kBadAddress, context.lanes, address,
                       fmt::format("a call goes to {:#x}, which is no function that this file defines", address)};
}

void call(const PtxOp& op, PtxContext& context) {
  const PtxRoutine& callee = callee_of(op, context);
  const PtxRoutine& caller = context.code.routines[op.function];
  check_depth(context, op.flags.recursive ? saved_bytes(caller) + callee.frame_bytes : 0);
  if (context.threads.calls.size() <= context.depth) context.threads.calls.emplace_back();
  for_each_lane(context.lanes, [&](unsigned lane) {
    const CallFrame& saved = context.threads.calls[context.depth][lane] = {
        context.out.pc, context.read32(kFramePointer, lane), context.read32(kStackPointer, lane)};
    const std::uint32_t frame =
        align_to(saved.stack + (op.flags.recursive ? saved_bytes(caller) : 0), callee.frame_alignment);
    set_stack(context, lane, std::uint64_t{frame} + callee.frame_bytes);
    context.write(kFramePointer, lane, frame);
    if (op.flags.recursive) move_saved(context, lane, caller, saved.stack, true);
    copy_slots(context, lane, callee.parameters, frame, op.arguments, saved.frame);
  });
  context.next = callee.entry;
  ++context.depth;
}

void return_to_caller(const PtxOp& op, PtxContext& context) {
  const auto& frames = context.threads.calls[--context.depth];
  const PtxOp& site = context.code.ops[context.narrow([&](unsigned lane) { return frames[lane].call_pc; })];
  for_each_lane(context.lanes, [&](unsigned lane) {
    const CallFrame& saved = frames[lane];
    copy_slots(context, lane, site.results, saved.frame, context.code.routines[op.function].results,
               context.read32(kFramePointer, lane));
    if (site.flags.recursive) move_saved(context, lane, context.code.routines[site.function], saved.stack, false);
    context.write(kFramePointer, lane, saved.frame);
    context.write(kStackPointer, lane, saved.stack);
  });
  context.next = site.next;
}

// A result that the call wants in a register.
struct RegisterResult {
  PtxOperand destination;
  PtxFrameSlot slot;
};

std::vector<PtxFrameSlot> take_slots(PtxDecoder& d, std::vector<RegisterResult>* results) {
  std::vector<PtxFrameSlot> slots;
  if (!d.more() || d.peek().kind != Kind::kList) return slots;
  for (const PtxExpression& item : d.next().items) {
    const PtxVariable* variable = d.builder.find_variable(item.name);
    if (variable != nullptr && variable->space == PtxSpace::kParameter) {
      const PtxAddress address = d.builder.address_of(*variable);
      if (address.space != PtxSpace::kLocal) d.refuse("a kernel's parameter cannot be passed on as it is");
      slots.push_back({static_cast<std::uint32_t>(address.offset), static_cast<std::uint32_t>(variable->bytes)});
      continue;
    }
    const bool in_register = variable != nullptr && variable->space == PtxSpace::kRegister;
    const PtxType& type = in_register ? *variable->type : ptx_type(item.kind == Kind::kSingle ? "f32" : "b64");
    slots.push_back(d.builder.new_frame_slot(type.bytes(), type.bytes()));
    if (results != nullptr) {
      results->push_back({d.target(item, type), slots.back()});
    } else {
      d.builder.emit_frame_copy(d.value(item, type), slots.back(), true, d.op.guard);
    }
  }
  return slots;
}

void bind_callee(PtxDecoder& d, std::string_view name) {
  const PtxSyntax& syntax = d.builder.syntax();
  const auto found = syntax.function_names.find(name);
  if (found == syntax.function_names.end()) d.refuse(fmt::format("the function '{}' is not declared", name));
  const PtxFunction& callee = syntax.functions[found->second];
  if (callee.is_kernel) d.refuse("a kernel cannot be called");
  if (d.op.results.size() != callee.results ||
      d.op.results.size() + d.op.arguments.size() != callee.scopes[0].variables.size()) {
    d.refuse(fmt::format("the call does not match the declaration of '{}'", demangle_ptx_name(name)));
  }
  d.op.immediate = found->second;
  if (!callee.has_body && !make_runtime_call(d.op, name)) {
    d.refuse(
        fmt::format("cbar cannot run the function '{}', which this file does not define", demangle_ptx_name(name)));
  }
}

void decode_call(PtxDecoder& d) {
  d.take("uni");
  d.op.run = call;
  d.op.unit = InstructionClass::kBranch;
  d.op.effect = PtxEffect::kCall;
  std::vector<RegisterResult> results;
  d.op.results = take_slots(d, &results);
  const PtxExpression& callee = d.next();
  d.op.arguments = take_slots(d, nullptr);
  if (d.builder.find_variable(callee.name) == nullptr) {
    bind_callee(d, callee.name);
  } else {
    d.add_source(d.value(callee, ptx_type("u64")));
    d.next();  // a prototype or a list of targets
  }
  const PtxOperand guard = d.op.guard;
  d.builder.emit(std::exchange(d.op, {}));
  for (const RegisterResult& result : results) d.builder.emit_frame_copy(result.destination, result.slot, false, guard);
}

void decode_end(PtxDecoder& d) {
  d.take("uni");
  PtxOp& op = d.op;
  op.effect = PtxEffect::kEnd;
  op.unit = InstructionClass::kBranch;
  if (d.mnemonic() == "trap" || d.mnemonic() == "brkpt") {
    op.run = [](const PtxOp&, PtxContext& context) { context.trap("the kernel ran a trap instruction"); };
  } else if (d.mnemonic() == "exit" || d.builder.function().is_kernel) {
    op.run = [](const PtxOp&, PtxContext&) {};
    op.unit = InstructionClass::kExit;
    op.request = StepKind::kExit;
  } else {
    d.builder.emit_result_copies(op.guard);
    op.run = return_to_caller;
    op.effect = PtxEffect::kReturn;
  }
}

void allocate_on_stack(const PtxOp& op, PtxContext& context) {
  for_each_lane(context.lanes, [&](unsigned lane) {
    const std::uint64_t address = align_to(context.read32(kStackPointer, lane), op.immediate);
    set_stack(context, lane, address + std::min<std::uint64_t>(context.read(op.sources[0], lane), UINT32_MAX));
    context.write(op.destinations[0], lane, address);
  });
}

void restore_stack(const PtxOp& op, PtxContext& context) {
  for_each_lane(context.lanes, [&](unsigned lane) {
    const std::uint64_t top = context.read(op.sources[0], lane);
    const std::uint32_t floor = context.read32(kFramePointer, lane) + context.code.routines[op.function].frame_bytes;
    if (top < floor) context.trap("stackrestore was given a value that is not from this function's stacksave");
    set_stack(context, lane, top);
  });
}

void decode_stack(PtxDecoder& d) {
  constexpr std::uint64_t kLargestAlignment = 1U << 23;
  const PtxType& type = d.take_type("u32 u64");
  if (d.mnemonic() != "stackrestore") d.destination(type);
  if (d.mnemonic() == "stacksave") return make_address_value(d.op, {kStackPointer});
  d.source(type);
  d.op.effect = PtxEffect::kOther;
  d.op.run = d.mnemonic() == "alloca" ? allocate_on_stack : restore_stack;
  d.op.immediate = d.more() ? std::clamp<std::uint64_t>(d.literal(), 8, kLargestAlignment) : 8;
}

void decode_sleep(PtxDecoder& d) {
  d.source(d.take_type("u32"));
  d.op.unit = InstructionClass::kSleep;
  d.op.request = StepKind::kSleep;
  d.op.flags.polls = true;
  d.op.run = [](const PtxOp& op, PtxContext& context) {
    constexpr std::uint32_t kLongest = 1'000'000;
    context.out.nanoseconds = std::min(context.least(op.sources[0]), kLongest);
    context.needs = kEveryLane;
  };
}

constexpr auto kControlInstructions = std::to_array<PtxInstruction>({
    {"bra brx", decode_branch},
    {"call", decode_call},
    {"ret exit trap brkpt", decode_end},
    {"alloca stacksave stackrestore", decode_stack},
    {"nanosleep", decode_sleep},
});

}  // namespace

void run_prologue(const PtxOp& op, PtxContext& context) {
  for_each_lane(context.lanes,
                [&](unsigned lane) { set_stack(context, lane, context.code.routines[op.function].frame_bytes); });
}

void run_branch(const PtxOp& op, PtxContext& context) { context.next = op.targets.front(); }

std::span<const PtxInstruction> control_instructions() { return kControlInstructions; }

}  // namespace cbar
