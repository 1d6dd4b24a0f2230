// PTX lets the assembler fuse a multiplication and an addition that have no rounding modifier, which changes the last
// bit of the result. ptxas 13 does so when every use of the product, through moves and negations, is such an addition
// in the same basic block. Of two products in one sum it prefers one with a single use, and then the first.
#include <algorithm>

#include "tb/harness/ptx/isa/context.h"
#include "tb/harness/ptx/isa/float_ops.h"
#include "tb/harness/ptx/link/layout.h"

namespace cbar {
namespace {

bool is(const PtxOp& op, FloatArithmetic kind) {
  return op.flags.fusible && op.mode == static_cast<std::uint8_t>(kind);
}

// Stands in for a fused multiplication, whose factors may be overwritten before the additions use them.
void keep_factors(const PtxOp& op, PtxContext& context) {
  for (unsigned factor = 0; factor < 2; ++factor) {
    for (unsigned i = 0; i < op.type->rows(); ++i) {
      context.write_row(op.destinations[factor].index + i, context.rows(op.sources[factor])[i]);
    }
  }
}

class Fuser {
 public:
  explicit Fuser(PtxBody& body)
      : body_(body), runs_(straight_runs(body)), readers_(body.register_rows.size()), writes_(readers_.size()) {
    for (std::uint32_t pc = 0; pc < body.ops.size(); ++pc) {
      for_each_read(body.ops[pc], [&](PtxOperand operand) { readers_[operand.index].push_back(pc); });
      for_each_write(body.ops[pc], [&](PtxOperand operand) { ++writes_[operand.index]; });
    }
  }

  void fuse_all() {
    std::vector<Product> products;
    for (std::uint32_t pc = 0; pc < body_.ops.size(); ++pc) {
      const PtxOp& op = body_.ops[pc];
      Product product{pc};
      if (is(op, FloatArithmetic::kMultiply) && !op.flags.sat && follow(product, pc, false, 0) &&
          !product.uses.empty()) {
        products.push_back(std::move(product));
      }
    }
    const auto rank = [](const Product& p) { return std::tuple(p.uses.size() > 1, p.uses[0].pc, p.uses[0].operand); };
    std::sort(products.begin(), products.end(), [&](const Product& a, const Product& b) { return rank(a) < rank(b); });
    for (const Product& product : products) {
      const auto is_free = [&](const Use& use) { return body_.ops[use.pc].flags.fusible; };
      if (std::all_of(product.uses.begin(), product.uses.end(), is_free)) fuse(product);
    }
  }

 private:
  struct Use {
    std::uint32_t pc;
    unsigned operand;
    bool negated;
  };
  struct Product {
    std::uint32_t pc;
    std::vector<Use> uses;
  };

  // Collects the uses of what the operation at `pc` writes. False if one of them needs the rounded product.
  bool follow(Product& product, std::uint32_t pc, bool negated, unsigned depth) const {
    constexpr unsigned kLongestChain = 8;
    const PtxOp& multiply = body_.ops[product.pc];
    const PtxOperand value = body_.ops[pc].destinations[0];
    if (body_.ops[pc].guarded() || writes_[value.index] != 1 || depth > kLongestChain) return false;
    return std::all_of(readers_[value.index].begin(), readers_[value.index].end(), [&](std::uint32_t at) {
      const PtxOp& user = body_.ops[at];
      if (at <= pc || runs_[at] != runs_[pc]) return false;
      if (user.run == run_move) return follow(product, at, negated, depth + 1);
      if (user.type != multiply.type || user.flags.ftz != multiply.flags.ftz) return false;
      if (is(user, FloatArithmetic::kNegate)) return follow(product, at, !negated, depth + 1);
      if (!is(user, FloatArithmetic::kAdd) && !is(user, FloatArithmetic::kSubtract)) return false;
      const bool again =
          std::any_of(product.uses.begin(), product.uses.end(), [at](const Use& use) { return use.pc == at; });
      product.uses.push_back({at, user.sources[0] == value ? 0U : 1U, negated});
      return !again && product.uses.size() <= kLongestChain * kLongestChain;
    });
  }

  void fuse(const Product& product) {
    PtxOp& multiply = body_.ops[product.pc];
    multiply.run = keep_factors;
    multiply.destination_count = 2;
    for (unsigned factor = 0; factor < 2; ++factor)
      multiply.destinations[factor] = body_.new_register(multiply.type->rows());
    for (const Use& use : product.uses) {
      PtxOp& sum = body_.ops[use.pc];
      const bool subtracts = is(sum, FloatArithmetic::kSubtract);
      sum.sources = {multiply.destinations[0], multiply.destinations[1], sum.sources[1 - use.operand]};
      sum.source_count = 3;
      sum.mode = static_cast<std::uint8_t>(FloatArithmetic::kMultiplyAdd);
      sum.flags.fusible = false;
      sum.flags.negate_product = use.negated != (subtracts && use.operand == 1);
      sum.flags.negate_addend = subtracts && use.operand == 0;
      make_float_arithmetic(sum);
    }
  }

  PtxBody& body_;
  std::vector<std::uint32_t> runs_;
  std::vector<std::vector<std::uint32_t>> readers_;  // by register
  std::vector<std::uint32_t> writes_;
};

}  // namespace

void fuse_multiply_adds(PtxBody& body) { Fuser(body).fuse_all(); }

}  // namespace cbar
