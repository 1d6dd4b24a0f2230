// What each instruction of a kernel means for the order of memory.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "tb/harness/ptx/isa/context.h"
#include "tb/harness/races/warp_order.h"

namespace cbar {

struct Semantics {
  enum class Role : std::uint8_t {
    kNone,
    kLoad,
    kStore,
    kAtomic,
    kFence,
    kProxyFence,
    kInitFence,
    kStep,  // Its WarpStep says the rest.
  };

  Role role = Role::kNone;
  Strength strength;
  bool strong = false;
  bool reads = false;         // It needs the value that was in memory.
  bool observes = false;      // It is strong, and the thread uses that value.
  bool acquires = false;      // It is a strong read, which a reduction is not, and so may begin an acquire.
  bool draws_ticket = false;  // atomicInc or atomicAdd, with no order stated.
  bool async_proxy = false;   // A copy.
  bool source_only = false;   // A wait for bulk copies.
  bool fences_shared = false;
  bool fences_global = false;
  PtxOperand selected = kAlwaysTrue;  // The lanes that keep a load's value. Compilers load ahead of a choice.
  std::uint32_t used_bytes = 0;       // A bit for each. Compilers widen a load to elements that nothing uses.
};

// Works out an instruction's semantics when it first runs, and numbers sites: an instruction in its calls.
class Instructions {
 public:
  explicit Instructions(const PtxCode& code);

  bool are_of(const PtxCode& code) const { return &code == code_; }
  bool has_products() const { return has_products_; }

  const Semantics& at(std::uint32_t pc) {
    std::optional<Semantics>& known = semantics_[pc];
    return known ? *known : known.emplace(describe(pc));
  }

  std::uint32_t site_of(const PtxContext& context) { return context.depth == 0 ? context.out.pc : in_calls(context); }
  CallSite site(std::uint32_t number) const;

 private:
  Semantics describe(std::uint32_t pc) const;
  std::uint32_t in_calls(const PtxContext& context);

  const PtxCode* code_;
  bool has_products_;
  std::vector<std::optional<Semantics>> semantics_;
  std::vector<CallSite> called_;  // Numbered after the PCs.
  std::map<std::vector<std::uint32_t>, std::uint32_t> numbers_;
};

}  // namespace cbar
