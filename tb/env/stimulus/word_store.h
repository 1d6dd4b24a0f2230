// The shared memory of every slot, as far as it holds mbarriers. A word that was never written is zero.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "sc_models/ports/sizes.h"

namespace cbar {

using SlotWords = std::map<std::uint32_t, std::uint64_t>;

class WordStore {
 public:
  explicit WordStore(const HardwareSizes& sizes) : slots_(sizes.sms * kMaxSlots) {}

  SlotWords& of(SmId sm, SlotId slot) { return slots_.at(index(sm) * kMaxSlots + index(slot)); }

 private:
  std::vector<SlotWords> slots_;
};

}  // namespace cbar
