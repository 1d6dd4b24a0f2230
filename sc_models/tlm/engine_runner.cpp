#include "sc_models/tlm/engine_runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sc_models/ports/simulate.h"

namespace cbar {

EngineRunner::Turn::Turn(EngineRunner& runner) : runner_(runner) {
  while (runner.in_use_) sc_core::wait(runner.released_);
  runner.in_use_ = true;
  runner.owner_ = sc_core::sc_get_current_process_handle();
}

// Delegating makes the destructor run if catching up throws.
EngineRunner::Turn::Turn(EngineRunner& runner, const sc_core::sc_time& time) : Turn(runner) { runner.catch_up(time); }

EngineRunner::Turn::~Turn() {
  runner_.in_use_ = false;
  runner_.released_.notify(sc_core::SC_ZERO_TIME);
  runner_.set_timer();
}

EngineRunner::EngineRunner(const sc_core::sc_module_name& name, std::unique_ptr<Engine> engine, bool may_wait,
                           const sc_core::sc_time& period, tlm::tlm_initiator_socket<64>& memory,
                           sc_core::sc_out<bool>& interrupt)
    : sc_module(name),
      engine_(std::move(engine)),
      may_wait_(may_wait),
      period_(period),
      words_(memory),
      timed_("outputs", interrupt),
      windows_(engine_->sizes(), timed_),
      ports_(engine_->sizes().sms) {
  SC_HAS_PROCESS(EngineRunner);
  SC_THREAD(run_timer);
  if (may_wait) {
    SC_THREAD(run_edges);
    set_stack_size(kThreadStackBytes);
  } else {
    reset_edge();
  }
}

void EngineRunner::reset() {
  reset_due_ = true;
  timer_.notify(sc_core::SC_ZERO_TIME);
}

void EngineRunner::offer(const SmInputs& request) {
  offer_ = request;
  while (offer_) tick();
}

std::optional<std::uint32_t> EngineRunner::transfer(const ApbRequest& request) {
  transfer_ = request;
  while (transfer_) tick();
  return response_.error ? std::nullopt : std::optional(response_.data);
}

void EngineRunner::settle() {
  while (next_activity() == engine_->now()) tick();
}

void EngineRunner::run_timer() {
  for (;; wait(timer_)) const Turn turn(*this, sc_core::sc_time_stamp());
}

// A cycle is ticked when it has ended, because until then a request may come for it.
void EngineRunner::set_timer() {
  timer_.cancel();
  if (reset_due_ || edge_ != nullptr) return timer_.notify(sc_core::SC_ZERO_TIME);
  if (const Cycle next = next_activity(); next != kNever) timer_.notify(time_until(time_of(next + 1)));
}

void EngineRunner::catch_up(const sc_core::sc_time& time) {
  await_edge();
  while (reset_due_) take_edge(&EngineRunner::reset_edge);
  while (offer_ || transfer_) tick();
  const Cycle cycle = whole_cycles(std::max(time, sc_core::sc_time_stamp()));
  while (engine_->now() < cycle) {
    engine_->skip_to(std::min(cycle, next_activity()));
    if (engine_->now() < cycle) tick();
  }
}

Cycle EngineRunner::next_activity() const {
  return offer_ || transfer_ || !reading_.empty() ? engine_->now() : engine_->next_activity();
}

void EngineRunner::tick() {
  for (const SmId sm : engine_->active()) {
    const auto& request = engine_->outputs(sm).memory;
    if (request && ports_[index(sm)].served != engine_->now()) serve_memory(sm, *request);
  }
  take_edge(&EngineRunner::clock_edge);
}

// Writes are posted. A read that fails finds no object, which is a fault of the program.
void EngineRunner::serve_memory(SmId sm, const WordRequest& request) {
  MemoryPort& port = ports_[index(sm)];
  const std::uint64_t address = windows_.shared_memory(sm, request.slot) + request.address;
  std::uint64_t word = request.data;
  sc_core::sc_time delay = time_until(time());
  const sc_core::sc_time start = sc_core::sc_time_stamp() + delay;
  bool done = false;
  try {
    done = words_.access(request.write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND, address, word, delay);
  } catch (const sc_core::sc_unwind_exception&) {
    throw;
  } catch (...) {
    if (!std::exchange(port.threw, true)) throw;  // It is tried once more, and then counts as refused.
  }
  port.threw = false;
  port.served = engine_->now();
  if (!request.write) {
    const Cycle latency = whole_cycles(std::max(sc_core::sc_time_stamp() + delay, start) - start);
    if (port.answers.empty()) reading_.push_back(sm);
    port.answers.push_back({engine_->now() + std::max<Cycle>(latency, 1), done ? word : 0});
  }
  if (done) return;
  const std::string message = fmt::format("{}: memory refuses to {} the mbarrier at {:#x}", get_parent_object()->name(),
                                          request.write ? "write" : "read", address);
  SC_REPORT_WARNING("/cbar/memory", message.c_str());
}

void EngineRunner::take_edge(void (EngineRunner::*edge)()) {
  if (!may_wait_) return (this->*edge)();
  edge_ = edge;
  edge_wanted_.notify();
  await_edge();
}

void EngineRunner::await_edge() {
  while (edge_ != nullptr) sc_core::wait(edge_taken_);
  if (edge_failure_) std::rethrow_exception(std::exchange(edge_failure_, nullptr));
}

void EngineRunner::run_edges() {
  for (;;) {
    while (edge_ == nullptr) wait(edge_wanted_);
    try {
      (this->*edge_)();
    } catch (const CheckFailure&) {
      edge_failure_ = std::current_exception();
    }
    edge_ = nullptr;
    edge_taken_.notify();
  }
}

void EngineRunner::clock_edge() {
  gather_inputs();
  if (const auto taken = taken_control(*engine_, inputs_))
    windows_.accept({.sm = taken->sm, .command = taken->command});
  engine_->tick(inputs_);
  for (const SmId sm : engine_->active()) windows_.observe(sm, engine_->outputs(sm), time());
  timed_.set_interrupt(time(), engine_->bus().interrupt);
}

void EngineRunner::gather_inputs() {
  inputs_.sms.clear();
  if (offer_) {
    const SmOutputs& unit = engine_->outputs(offer_->sm);
    if (offer_->issue ? unit.issue_ready : unit.command_ready) {
      windows_.accept(inputs_.sms.emplace_back(*offer_));
      offer_.reset();
    }
  }
  for (const SmId sm : reading_) {
    std::deque<ReadAnswer>& answers = ports_[index(sm)].answers;
    if (answers.front().due > engine_->now()) continue;
    const bool offers = !inputs_.sms.empty() && inputs_.sms.front().sm == sm;
    (offers ? inputs_.sms.front() : inputs_.sms.emplace_back(SmInputs{.sm = sm})).word = answers.front().word;
    answers.pop_front();
  }
  std::erase_if(reading_, [this](SmId sm) { return ports_[index(sm)].answers.empty(); });

  inputs_.bus = transfer_;
  if (!transfer_) return;
  transfer_->enable = true;
  response_ = engine_->bus();
  if (response_.ready) transfer_.reset();
}

void EngineRunner::reset_edge() {
  reset_due_ = false;
  engine_->reset();
  if (!std::exchange(powered_, true)) return;
  offer_.reset();
  transfer_.reset();
  reading_.clear();
  std::fill(ports_.begin(), ports_.end(), MemoryPort{});
  timed_.reset();
  windows_.reset();
}

Cycle EngineRunner::whole_cycles(const sc_core::sc_time& time) const {
  return (time.value() + period_.value() - 1) / period_.value();
}

}  // namespace cbar
