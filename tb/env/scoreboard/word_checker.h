// One unit's mbarrier traffic: the requests that it has to serve, the words that it has read, and the writes it owes.
#pragma once

#include <optional>
#include <vector>

#include "sc_models/reference/fifo.h"
#include "sc_models/reference/rule_effects.h"
#include "tb/env/scoreboard/findings.h"

namespace cbar {

class WordChecker {
 public:
  struct Service {
    MbarrierRequest request;
    std::uint64_t word = 0;
  };

  WordChecker(SmId sm, const CheckClock& clock) : sm_(sm), clock_(&clock) {}

  void expect(const MbarrierRequest& request) { requests_.push_back({request, clock_->timer.mark()}); }
  void expect(const WordRequest& write);

  void take_access(const WordRequest& access);
  void take_answer(std::uint64_t word);
  // The request that an mbarrier commit stands for, and the word that it must have found.
  Service take_commit(const Commit& commit);

  // A frozen block drops requests, so those for it may be `excused`.
  void drain(const SlotEvent& event, bool excused);
  void audit(SlotMask excused) const;
  bool owes(SlotMask excused) const;
  bool awaits_memory() const { return answered_ != reads_.size(); }

 private:
  struct Read {
    WordRequest access;
    std::optional<std::uint64_t> word;
  };

  SmId sm_;
  const CheckClock* clock_;
  std::vector<Owed<MbarrierRequest>> requests_;
  Fifo<Read> reads_;
  std::size_t answered_ = 0;
  Fifo<Owed<WordRequest>> writes_;
};

}  // namespace cbar
