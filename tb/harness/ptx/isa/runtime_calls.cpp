// The external functions that cbar provides: printf, assert, malloc and free, and its own barrier operations.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "tb/harness/ptx/isa/decoder.h"
#include "tb/harness/ptx/isa/memory.h"

namespace cbar {
namespace {

std::uint8_t* slot_bytes(const PtxRegisters& registers, PtxFrameSlot slot, unsigned lane) {
  return registers.threads.local.at(lane, registers.read32(kFramePointer, lane) + slot.offset);
}

std::uint64_t argument(const PtxOp& op, const PtxRegisters& registers, unsigned index, unsigned lane) {
  std::uint64_t value = 0;
  const PtxFrameSlot slot = op.arguments[index];
  std::copy_n(slot_bytes(registers, slot, lane), std::min<std::size_t>(slot.bytes, sizeof value),
              reinterpret_cast<std::uint8_t*>(&value));
  return value;
}

void set_result(const PtxOp& op, const PtxRegisters& registers, unsigned lane, std::uint64_t value) {
  for (const PtxFrameSlot slot : op.results) {
    std::copy_n(reinterpret_cast<const std::uint8_t*>(&value), std::min<std::size_t>(slot.bytes, sizeof value),
                slot_bytes(registers, slot, lane));
  }
}

std::string read_string(const PtxContext& context, std::uint64_t address, unsigned lane) {
  if (address == 0) return "(null)";
  const PtxTarget place = locate(context, PtxSpace::kGeneric, address, lane, {MemoryUse::kLoad, 1});
  return {place.host, std::find(place.host, place.host + place.after, 0)};
}

// One lane's call of vprintf. The host's printf sees only conversions that are rebuilt from checked parts.
class Printer {
 public:
  Printer(const PtxContext& context, unsigned lane, std::uint64_t arguments)
      : context_(context), lane_(lane), next_(arguments) {}

  std::string print(std::string_view format) {
    rest_ = format;
    std::string text;
    while (!rest_.empty() && text.size() < kLongestOutput) {
      const std::string_view plain = rest_.substr(0, rest_.find('%'));
      text += plain;
      rest_.remove_prefix(plain.size());
      if (!rest_.empty()) text += conversion();
    }
    return text;
  }

  unsigned arguments_taken() const { return taken_; }

 private:
  static constexpr int kWidest = 4096;
  static constexpr std::size_t kLongestOutput = 1U << 20;

  template <class Value>
  Value take() {
    Value value;
    next_ = align_to(next_, sizeof value);
    std::memcpy(&value, locate(context_, PtxSpace::kGeneric, next_, lane_, {MemoryUse::kLoad, sizeof value}).host,
                sizeof value);
    next_ += sizeof value;
    ++taken_;
    return value;
  }

  std::string_view run_of(std::string_view letters, std::size_t most = std::string_view::npos) {
    const std::string_view run = rest_.substr(0, std::min(rest_.find_first_not_of(letters), most));
    rest_.remove_prefix(run.size());
    return run;
  }

  int number() {
    if (!run_of("*", 1).empty()) return std::clamp(take<int>(), -kWidest, kWidest);
    int value = 0;
    for (const char digit : run_of("0123456789")) value = std::min(value * 10 + (digit - '0'), kWidest);
    return value;
  }

  std::string conversion() {
    const std::string_view whole = rest_;
    rest_.remove_prefix(1);
    const std::string flags(run_of("-+ #0"));
    const int width = number();
    const int precision = run_of(".", 1).empty() ? -1 : number();
    const std::string_view size = run_of("hlzjtL", 2);
    const std::string letter(run_of("diouxXcfFeEgGaAsp%", 1));
    const auto format = [&](std::string_view suffix, auto value) {
      const std::string spec = fmt::format("%{}*.*{}", flags, suffix);
      std::string text(std::max(std::snprintf(nullptr, 0, spec.c_str(), width, precision, value), 0), '\0');
      std::snprintf(text.data(), text.size() + 1, spec.c_str(), width, precision, value);
      return text;
    };
    if (letter.empty()) return std::string(whole.substr(0, whole.size() - rest_.size()));
    if (letter == "%") return "%";
    if (letter == "s") return format("s", read_string(context_, take<std::uint64_t>(), lane_).c_str());
    if (letter == "p") return format("s", fmt::format("{:#x}", take<std::uint64_t>()).c_str());
    if (letter == "c") return format("c", take<int>());
    if (letter.find_first_of("diouxX") != 0) return format(letter, take<double>());
    if (size.empty() || size == "h" || size == "hh") return format(std::string(size) + letter, take<int>());
    return format("ll" + letter, take<long long>());
  }

  const PtxContext& context_;
  unsigned lane_;
  std::uint64_t next_;
  unsigned taken_ = 0;
  std::string_view rest_;
};

void print(const PtxOp& op, PtxContext& context) {
  for_each_lane(context.lanes, [&](unsigned lane) {
    const std::uint64_t format = argument(op, context, 0, lane);
    if (format == 0) return set_result(op, context, lane, UINT64_MAX);
    Printer printer(context, lane, argument(op, context, 1, lane));
    const std::string text = printer.print(read_string(context, format, lane));
    if (context.block.device->print) context.block.device->print(text);
    set_result(op, context, lane, printer.arguments_taken());
  });
}

void fail_assertion(const PtxOp& op, PtxContext& context) {
  const unsigned lane = first_lane(context.lanes);
  const auto text = [&](unsigned index) {
    return printable_ptx(read_string(context, argument(op, context, index, lane), lane));
  };
  throw ExecutionFault{
      ExecutionFault::Kind::kTrap, context.lanes, 0,
      fmt::format("assertion `{}` failed at {}:{}, in {}", text(0), text(1), argument(op, context, 2, lane), text(3)),
      FaultCause::kAssertion};
}

void allocate(const PtxOp& op, PtxContext& context) {
  for_each_lane(context.lanes, [&](unsigned lane) {
    set_result(op, context, lane, context.block.device->memory.heap_allocate(argument(op, context, 0, lane)));
  });
}

void release(const PtxOp& op, PtxContext& context) {
  GlobalMemory& memory = context.block.device->memory;
  for_each_lane(context.lanes, [&](unsigned lane) {
    const std::uint64_t address = argument(op, context, 0, lane);
    if (address == 0 || memory.heap_free(address)) return;
    throw ExecutionFault{
        ExecutionFault::Kind::kBadAddress, 1U << lane, address,
        fmt::format("free is given {}, which is not a live block from malloc", memory.describe(address))};
  });
}

void query(const PtxOp& /*op*/, PtxContext& /*context*/) {}

void gather(const PtxOp& /*op*/, PtxContext& context) { context.needs = kEveryLane; }

struct RuntimeFunction {
  std::string_view name;
  std::size_t arguments;
  PtxHandler run;
  StepKind request = StepKind::kOrdinary;
};

constexpr auto kRuntimeFunctions = std::to_array<RuntimeFunction>({
    {"vprintf", 2, print},
    {"__assertfail", 5, fail_assertion},
    {"malloc", 1, allocate},
    {"free", 1, release},
    {"cbar_cluster_status", 0, query, StepKind::kClusterStatus},
    {"cbar_cluster_test", 0, query, StepKind::kClusterTest},
    {"cbar_group_sync", 0, gather, StepKind::kGroupSync},
});

}  // namespace

bool make_runtime_call(PtxOp& op, std::string_view name) {
  const auto* found =
      std::find_if(kRuntimeFunctions.begin(), kRuntimeFunctions.end(), [&](auto& f) { return f.name == name; });
  if (found == kRuntimeFunctions.end() || found->arguments != op.arguments.size()) return false;
  op.run = found->run;
  op.request = found->request;
  op.effect = op.run == print ? PtxEffect::kPrint : PtxEffect::kOther;
  if (!blocks_lanes(op.request)) return true;
  op.effect = PtxEffect::kRequest;
  op.unit = InstructionClass::kBarrier;
  op.flags.polls = op.run == query;
  op.finish = [](const PtxOp& call, PtxWake& wake) {
    for_each_lane(wake.lanes, [&](unsigned lane) { set_result(call, wake, lane, wake.result); });
  };
  return true;
}

}  // namespace cbar
