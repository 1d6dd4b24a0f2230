// Each cluster's entry in its interconnect, followed from the messages that the links carry. So it is the same for
// every engine that has links: an arrival shows once the interconnect has taken it, and ends once a release is taken.
#pragma once

#include <map>
#include <vector>

#include "tb/env/waves/signal_store.h"

namespace cbar {

class InterconnectSignals {
 public:
  explicit InterconnectSignals(SignalStore& store) : store_(store) {}

  void add_engine(const HardwareSizes& sizes);
  void reset(unsigned engine);

  // In each cycle: what the links offer, which of them stall, and after the clock edge what has come of the rest.
  void see_link(unsigned engine, SmId sm, const SmOutputs& out);
  void see_stalls(const CycleInputs& inputs);
  void record(unsigned engine);

 private:
  using EntryId = std::pair<unsigned, ClusterId>;  // With the number of its interconnect.

  struct Entry {
    unsigned size = 0;
    unsigned group_size = 0;
    bool phase = false;
    RankMask joined = 0;
    RankMask arrived = 0;
    RankMask group_arrived = 0;
    RankMask exited = 0;
  };

  struct Member {
    EntryId entry;
    Rank rank{};
    bool phase = false;  // It lags the entry's until the block has taken its copy of the release.
  };

  struct Transfer {
    SmId sm{};
    std::optional<UpMessage> up;
    std::optional<DownMessage> down;
  };

  struct EngineState {
    std::vector<Transfer> transfers;
    std::map<EntryId, Entry> entries;
    std::map<std::pair<SmId, SlotId>, Member> members;
  };

  void take_up(unsigned engine, SmId sm, const UpMessage& message);
  void take_down(unsigned engine, Member& member, const DownMessage& message);
  void show(unsigned engine, EntryId id);

  SignalStore& store_;
  unsigned links_ = 1;
  std::vector<EngineState> engines_;
  std::map<EntryId, SignalGroup> signals_;
};

}  // namespace cbar
