// A location through which threads release and acquire: what its last store, and the atomics since, have released.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include "tb/harness/races/warp_order.h"

namespace cbar {

// The block, the cluster, the device and the system that a thread is in.
struct ThreadScopes {
  std::array<std::uint64_t, index(MemoryScope::kSystem) + 1> names{};
  std::weak_ptr<const void> cluster;  // Expires when the cluster ends.

  // A scope with no more threads than the one before needs no releases of its own.
  bool adds_threads(MemoryScope scope) const { return (distinct & bit(scope)) != 0; }
  std::uint8_t distinct = 0;
};

class Flag {
 public:
  explicit Flag(unsigned offset) : offset_(offset) {}

  unsigned offset() const { return offset_; }  // In its line.

  // No thread outside the scope `widest` can reach the flag.
  void release(WarpOrder& warp, std::uint32_t lanes, Strength strength, const ThreadScopes& scopes, MemoryScope widest);
  void acquire(WarpOrder& warp, std::uint32_t lanes, Strength strength, const ThreadScopes& scopes, bool draws_ticket);

  // A strong store by the thread that released last goes on with its release.
  bool released_by(const Stamp& thread) const {
    return thread.block == writer_.block && thread.agent == writer_.agent && (thread.lanes & writer_.lanes) != 0;
  }

 private:
  struct Audience {
    Released released;
    std::weak_ptr<const void> cluster;
  };

  unsigned offset_;
  Stamp writer_;
  std::map<std::pair<MemoryScope, std::uint64_t>, Audience> audiences_;  // By a scope and its name.
  std::size_t sweep_at_ = 64;
};

}  // namespace cbar
