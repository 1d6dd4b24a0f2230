#include "tb/harness/ptx/program.h"

#include <fmt/core.h>

#include <algorithm>

#include "tb/harness/ptx/isa/matrix.h"
#include "tb/harness/ptx/link/layout.h"

namespace cbar {
namespace {

// Decodes the functions that a kernel can reach, and joins them into one program with one register file.
class Linker {
 public:
  Linker(PtxCode& code, GlobalMemory& memory)
      : code_(code), syntax_(code.module.syntax()), symbols_(code, memory), constants_(code.constants) {}

  void link() {
    code_.routines.resize(syntax_.functions.size());
    std::uint64_t statements = 0;
    for (const std::uint32_t number : symbols_.functions()) statements += syntax_.functions[number].statements.size();
    check_limit(statements, PtxLimits::kInstructions, "instructions");
    for (const std::uint32_t number : symbols_.functions()) units_.push_back(decode(number));
    const std::vector<std::uint32_t> called = stack_register_windows();
    for (const std::uint32_t unit : called) append(units_[unit]);
    check_limit(code_.ops.size(), PtxLimits::kInstructions, "instructions");
    interlock_accumulators(code_);
  }

 private:
  struct Unit {
    std::uint32_t number = 0;
    PtxBody body;
    std::vector<std::uint32_t> places;
  };

  void check_limit(std::uint64_t value, std::uint64_t limit, std::string_view what) const {
    if (value > limit) syntax_.fail(code_.kernel.line, fmt::format("a kernel is limited to {} {}", limit, what));
  }

  Unit decode(std::uint32_t number) {
    PtxBody body = PtxFunctionBuilder(code_, symbols_, constants_, number).build();
    if (!order_for_reconvergence(body)) {
      syntax_.fail(syntax_.functions[number].line, fmt::format("loops are limited to {} levels", PtxLimits::kNesting));
    }
    fuse_multiply_adds(body);
    mark_unread_results(body);
    std::vector<std::uint32_t> places = allocate_registers(body, code_.routines[number]);
    return {number, std::move(body), std::move(places)};
  }

  // Nodes are units. One more stands for "any function whose address is taken".
  PtxGraph call_graph() {
    unit_of_.resize(syntax_.functions.size());
    for (std::uint32_t unit = 0; unit < units_.size(); ++unit) unit_of_[units_[unit].number] = unit;
    PtxGraph graph(units_.size() + 1);
    for (const std::uint32_t number : symbols_.address_taken()) graph.back().push_back(unit_of_[number]);
    for (std::uint32_t unit = 0; unit < units_.size(); ++unit) {
      for (const PtxOp& op : units_[unit].body.ops) {
        if (op.effect == PtxEffect::kCall) graph[unit].push_back(callee_of(op));
      }
    }
    return graph;
  }

  std::uint32_t callee_of(const PtxOp& call) const {
    return call.source_count == 0 ? unit_of_[call.immediate] : units_.size();
  }

  // A function's registers lie above those of all its callers. Functions that call each other in a circle share
  // theirs, and save them around those calls. Returns the units that can be called, the kernel first.
  std::vector<std::uint32_t> stack_register_windows() {
    struct Top {
      std::uint64_t rows = 0;
      std::uint64_t predicates = 0;

      void raise(Top other) { *this = {std::max(rows, other.rows), std::max(predicates, other.predicates)}; }
    };
    const PtxGraph graph = call_graph();
    std::vector<Top> floors(graph.size());
    std::vector<std::uint32_t> called;
    Top highest;
    for (const std::vector<std::uint32_t>& circle : ordered_components(graph)) {
      Top floor;
      for (const std::uint32_t unit : circle) floor.raise(floors[unit]);
      Top top = floor;
      for (const std::uint32_t unit : circle) {
        if (unit == units_.size()) continue;
        called.push_back(unit);
        PtxRoutine& routine = code_.routines[units_[unit].number];
        routine.first_row = floor.rows;
        routine.first_predicate = floor.predicates;
        top.raise({floor.rows + routine.rows, floor.predicates + routine.predicates});
        for (PtxOp& op : units_[unit].body.ops) {
          op.flags.recursive =
              op.effect == PtxEffect::kCall && std::binary_search(circle.begin(), circle.end(), callee_of(op));
        }
      }
      for (const std::uint32_t unit : circle) {
        for (const std::uint32_t callee : graph[unit]) floors[callee].raise(top);
      }
      highest.raise(top);
    }
    check_limit(highest.rows + highest.predicates, PtxLimits::kRegisterSlots, "live registers");
    code_.first_value_row = kFixedRegisters + align_to(highest.predicates, kPtxLanes) / kPtxLanes;
    code_.rows = code_.first_value_row + highest.rows;
    code_.slots = code_.rows + highest.predicates;
    return called;
  }

  void append(Unit& unit) {
    PtxRoutine& routine = code_.routines[unit.number];
    routine.callable = !code_.ops.empty();
    routine.entry = code_.ops.size();
    routine.first_row += code_.first_value_row;
    routine.first_predicate += kFixedRegisters * kPtxLanes;

    // Returns the register's slot for a scoreboard.
    const auto place = [&](PtxOperand& operand) -> std::uint16_t {
      if (operand.index >= kFixedRegisters) {
        operand.index = unit.places[operand.index] + (operand.rows == 0 ? routine.first_predicate : routine.first_row);
      }
      return code_.slot_of(operand);
    };
    for (PtxOp& op : unit.body.ops) {
      if (op.run == nullptr) syntax_.fail(op.statement->line, unit.body.refusals[op.immediate]);
      op.next += routine.entry;
      for (std::uint32_t& target : op.targets) target += routine.entry;
      IssueInfo& issue = code_.issue.emplace_back(IssueInfo{.type = op.unit});
      // Of a matrix instruction's many registers, the scoreboard follows the first.
      const auto list = [](std::span<std::uint16_t> slots, std::uint8_t& count, std::uint16_t slot) {
        if (count < slots.size()) slots[count++] = slot;
      };
      for_each_read(op, [&](PtxOperand& operand) { list(issue.reads, issue.read_count, place(operand)); });
      for_each_write(op, [&](PtxOperand& operand) { list(issue.writes, issue.write_count, place(operand)); });
      code_.ops.push_back(std::move(op));
    }
    unit.body = {};
  }

  PtxCode& code_;
  const PtxSyntax& syntax_;
  PtxSymbols symbols_;
  PtxConstantPool constants_;
  std::vector<Unit> units_;
  std::vector<std::uint32_t> unit_of_;  // by function number
};

}  // namespace

KernelProgram::KernelProgram(const PtxModule& module, const KernelInfo& kernel, GlobalMemory& memory) {
  auto code = std::make_shared<PtxCode>(PtxCode{.module = module, .kernel = kernel});
  Linker(*code, memory).link();
  code_ = std::move(code);
}

const KernelInfo& KernelProgram::kernel() const { return code_->kernel; }

std::uint32_t KernelProgram::size() const { return code_->ops.size(); }

std::uint32_t KernelProgram::register_slots() const { return code_->slots; }

std::uint32_t KernelProgram::shared_bytes(std::uint32_t dynamic_bytes) const {
  return std::min<std::uint64_t>(std::uint64_t{code_->dynamic_shared_begin} + dynamic_bytes, UINT32_MAX);
}

SourceLocation KernelProgram::place(std::uint32_t pc) const {
  const PtxSyntax& syntax = code_->module.syntax();
  SourceLocation result{.ptx_file = syntax.file_name};
  if (pc >= size()) return result;  // a tag from broken hardware
  const PtxOp& op = code_->ops[pc];
  result.ptx_line = op.statement != nullptr ? op.statement->line : syntax.functions[op.function].line;
  if (op.statement == nullptr) return result;
  result.text = printable_ptx(op.statement->text);
  for (std::uint32_t at = op.statement->location; at != 0; at = syntax.locations[at].caller) {
    const PtxLocation& location = syntax.locations[at];
    const auto file = syntax.files.find(location.file);
    if (location.line == 0 || file == syntax.files.end()) continue;
    result.cuda.push_back({file->second, location.line, location.or_later});
  }
  return result;
}

std::vector<std::string> KernelProgram::cuda_files() const {
  std::vector<std::string> files;
  for (const auto& [number, file] : code_->module.syntax().files) files.push_back(file);
  return files;
}

std::string KernelProgram::describe_shared(std::uint32_t offset) const { return code_->describe_shared(offset); }

std::string PtxCode::describe_shared(std::uint32_t offset) const {
  const auto below = std::find_if(shared_variables.rbegin(), shared_variables.rend(),
                                  [offset](const PtxSharedVariable& variable) { return variable.offset <= offset; });
  if (below == shared_variables.rend()) return fmt::format("shared+{}", offset);
  return offset == below->offset ? below->name : fmt::format("{}+{}", below->name, offset - below->offset);
}

}  // namespace cbar
