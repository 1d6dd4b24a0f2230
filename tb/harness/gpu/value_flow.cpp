#include "tb/harness/gpu/value_flow.h"

#include <algorithm>
#include <set>
#include <span>

#include "tb/harness/ptx/syntax/syntax.h"

namespace cbar {
namespace {

class ValueTracer {
 public:
  explicit ValueTracer(const PtxCode& code) : code_(code), flow_(code.ops.size()), writers_(code.slots) {}

  std::vector<ValueFlow> trace() {
    find_loops();
    std::vector<std::uint32_t> loops;
    for (std::uint32_t pc = 0; pc < flow_.size(); ++pc) {
      if (!loops.empty()) flow_[pc].outer = loops.back();
      if (flow_[pc].loop_end != kNoPc && !flow_[pc].spins) loops.push_back(pc);
      if (!loops.empty()) flow_[pc].loop = loops.back();
      read(pc);
      write(pc);
      for (; !loops.empty() && flow_[loops.back()].loop_end <= pc; loops.pop_back()) close_loop(loops.back());
    }
    return std::move(flow_);
  }

 private:
  struct Writers {
    std::uint32_t last = kNoPc;
    std::uint32_t before = kNoPc;
    std::uint32_t certain_until = kNoPc;  // From here on, lanes may have gone round the last.
  };

  struct Read {
    std::uint32_t pc;
    std::uint32_t slot;
    std::uint32_t writer;
  };

  void find_loops() {
    for (std::uint32_t pc = 0; pc < flow_.size(); ++pc) {
      // Since the code has been put in order, even what follows in the text may lie elsewhere.
      std::vector<std::uint32_t>& jumps = flow_[pc].jumps = code_.ops[pc].targets;
      if (code_.ops[pc].falls_through() && code_.ops[pc].next != pc + 1) {
        std::erase(jumps, pc + 1);
        jumps.push_back(code_.ops[pc].next);
      }
      for (const std::uint32_t target : jumps) {
        if (target > pc) continue;
        const auto body = std::span(code_.ops).subspan(target, pc - target);
        const auto acts = [](const PtxOp& op) { return op.effect != PtxEffect::kNone; };
        const auto first = std::find_if(body.begin(), body.end(), acts);
        flow_[target].loop_end = pc;
        flow_[target].spins = first != body.end() && first->unit == InstructionClass::kMbarrier &&
                              std::ranges::count(first->statement->modifiers, "try_wait") != 0 &&
                              std::none_of(first + 1, body.end(), acts);
      }
    }
  }

  void connect(std::uint32_t writer, std::uint32_t reader) {
    if (writer == kNoPc || std::ranges::count(flow_[reader].inputs, writer) != 0) return;
    flow_[reader].inputs.push_back(writer);
    flow_[reader].varies |= flow_[writer].varies;
    flow_[writer].readers.push_back(reader);
  }

  void merge(std::uint32_t writer, const Read& read) {
    if (writer == kNoPc || read.writer == kNoPc) return;
    connect(writer, read.pc);
    flow_[writer].merged = flow_[read.writer].merged = true;
  }

  void read(std::uint32_t pc) {
    const PtxOp& op = code_.ops[pc];
    const IssueInfo& info = code_.issue[pc];
    ValueFlow& flow = flow_[pc];
    const std::string_view text = op.statement != nullptr ? op.statement->text : "";
    flow.varies = op.effect == PtxEffect::kAtomic || text.find("%tid") != text.npos || text.find("%lane") != text.npos;
    for (const std::uint16_t slot : std::span(info.reads).first(info.read_count)) {
      const Writers& writers = writers_[slot];
      connect(writers.last, pc);
      reads_.push_back({pc, slot, writers.last});
      if (pc < writers.certain_until) continue;
      merge(writers.before, reads_.back());
      reads_.push_back({pc, slot, writers.before});
    }
    const auto writer_of = [&](PtxOperand operand) {
      return operand.is_register ? writers_[code_.slot_of(operand)].last : kNoPc;
    };
    std::transform(op.sources.begin(), op.sources.begin() + flow.sources.size(), flow.sources.begin(), writer_of);
    flow.base = writer_of(op.addresses[0].base);
    flow.guard = writer_of(op.guard);
  }

  void write(std::uint32_t pc) {
    const PtxOp& op = code_.ops[pc];
    const IssueInfo& info = code_.issue[pc];
    joins_.erase(pc);
    const std::uint32_t until = op.guarded() ? pc : joins_.empty() ? kNoPc : *joins_.begin();
    for (const std::uint16_t slot : std::span(info.writes).first(info.write_count)) {
      writers_[slot] = {pc, writers_[slot].last, until};
    }
    for (const std::uint32_t target : flow_[pc].jumps) {
      if (target > pc) joins_.insert(target);
    }
  }

  // What was read from before the loop may also come from its last trip.
  void close_loop(std::uint32_t begin) {
    for (auto read = reads_.rbegin(); read != reads_.rend() && read->pc >= begin; ++read) {
      const std::uint32_t last = writers_[read->slot].last;
      if (read->writer < begin && last >= read->pc) merge(last, *read);
    }
  }

  const PtxCode& code_;
  std::vector<ValueFlow> flow_;
  std::vector<Writers> writers_;  // By slot.
  std::vector<Read> reads_;
  std::set<std::uint32_t> joins_;  // The targets of the branches so far that lie ahead.
};

}  // namespace

std::vector<ValueFlow> trace_values(const PtxCode& code) { return ValueTracer(code).trace(); }

}  // namespace cbar
