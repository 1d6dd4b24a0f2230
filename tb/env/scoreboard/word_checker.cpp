#include "tb/env/scoreboard/word_checker.h"

#include <algorithm>

namespace cbar {
namespace {

bool same_word(const WordRequest& a, const WordRequest& b) { return a.slot == b.slot && a.address == b.address; }

}  // namespace

// A read that memory takes before a write is answered with the old word, so the write's data stands in for it.
void WordChecker::expect(const WordRequest& write) {
  writes_.push({write, clock_->timer.mark()});
  for (Read& read : reads_) {
    if (same_word(read.access, write)) read.word = write.data;
  }
}

void WordChecker::take_access(const WordRequest& access) {
  if (access.write) {
    if (writes_.empty() || writes_.front().item != access) {
      fail_check(*clock_, {sm_, access.slot}, "an mbarrier write is wrong",
                 writes_.empty() ? "no write" : spell_out(writes_.front().item), spell_out(access));
    }
    writes_.pop();
    return;
  }
  if (reads_.size() >= requests_.size()) {
    fail_check(*clock_, {sm_, access.slot}, "a read serves no operation", "no read", spell_out(access));
  }
  Read read{access};
  for (const auto& write : writes_) {
    if (same_word(write.item, access)) read.word = write.item.data;
  }
  reads_.push(read);
}

void WordChecker::take_answer(std::uint64_t word) {
  if (!awaits_memory()) fail_check(*clock_, {sm_}, "the SM answers no read", "no word", "a word");
  Read& read = reads_[answered_++];
  if (!read.word) read.word = word;
}

WordChecker::Service WordChecker::take_commit(const Commit& commit) {
  const auto oldest = std::find_if(requests_.begin(), requests_.end(), [&](const auto& request) {
    return request.item.holder.slot == commit.slot && request.item.origin == commit.origin;
  });
  if (oldest == requests_.end() || answered_ == 0) {
    fail_check(*clock_, {sm_, commit.slot}, "an mbarrier step has no operation or no word", "no such commit",
               spell_out(commit));
  }
  const MbarrierRequest request = oldest->item;
  requests_.erase(oldest);
  const Read read = reads_.pop();
  --answered_;
  const WordRequest wanted{.slot = commit.slot, .address = request.operation.address};
  if (read.access != wanted) {
    fail_check(*clock_, {sm_, commit.slot}, "an mbarrier step has read the wrong word", spell_out(wanted),
               spell_out(read.access));
  }
  return {request, read.word.value_or(0)};
}

void WordChecker::drain(const SlotEvent& event, bool excused) {
  const auto fail = [&](const std::string& expected) {
    fail_check(*clock_, {sm_, event.slot}, "a block is drained before its mbarrier traffic", expected,
               spell_out(event));
  };
  for (const auto& write : writes_) {
    if (write.item.slot == event.slot) fail(spell_out(write.item));
  }
  std::erase_if(requests_, [&](const auto& request) {
    if (request.item.holder.slot == event.slot && !excused) fail(spell_out(request.item.operation));
    return request.item.holder.slot == event.slot;
  });
}

void WordChecker::audit(SlotMask excused) const {
  if (!writes_.empty() && clock_->timer.expired(writes_.front().since)) {
    fail_overdue(*clock_, {sm_, writes_.front().item.slot}, "an mbarrier write", spell_out(writes_.front().item));
  }
  for (const auto& [request, since] : requests_) {
    if ((excused & bit(request.holder.slot)) != 0 || !clock_->timer.expired(since)) continue;
    fail_overdue(*clock_, {sm_, request.holder.slot}, "an mbarrier step", spell_out(request.operation));
  }
}

bool WordChecker::owes(SlotMask excused) const {
  return !writes_.empty() || std::any_of(requests_.begin(), requests_.end(), [&](const auto& request) {
    return (excused & bit(request.item.holder.slot)) == 0;
  });
}

}  // namespace cbar
