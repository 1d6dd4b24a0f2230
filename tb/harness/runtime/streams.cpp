#include "tb/harness/runtime/streams.h"

#include <algorithm>

#include "tb/harness/runtime/refusal.h"

namespace cbar::cuda {
namespace {

// As on a GPU, a program that runs too far ahead has to wait.
constexpr std::size_t kMostOpen = 1024;

}  // namespace

// The first two are the legacy stream, and the one that stands for every thread's own.
Streams::Streams(Gpu& gpu, std::function<void()> advance)
    : gpu_(&gpu), advance_(std::move(advance)), queues_{{.number = 0}, {.number = 1}} {}

void Streams::Place::follow(const Place& other) {
  seen.resize(std::max(seen.size(), other.seen.size()));
  for (std::size_t i = 0; i < other.seen.size(); ++i) seen[i] = std::max(seen[i], other.seen[i]);
}

bool Streams::precedes(LaunchId earlier, LaunchId later) const {
  const auto& [stream, seen] = launches_[index(earlier)];
  const std::vector<std::uint64_t>& later_seen = launches_[index(later)].seen;
  return stream < later_seen.size() && later_seen[stream] >= seen[stream];
}

Streams::Queue& Streams::queue(Stream stream) {
  return stream == Stream{} ? queues_.front() : item_of(queues_, stream);
}

Stream Streams::create(const CreateStream& settings) {
  queues_.push_back({settings, queues_.size()});
  return Stream{queues_.size()};
}

Event Streams::create(const CreateEvent& settings) {
  marks_.push_back({settings});
  return Event{marks_.size()};
}

// Work in the legacy stream and work in any blocking stream wait for each other.
std::shared_ptr<const Streams::Work> Streams::add(Queue& queue, Action action, std::shared_ptr<const Work> also_after) {
  while (open_.size() >= kMostOpen) advance();
  const auto work = std::make_shared<Work>(Work{std::move(action), {queue.last, std::move(also_after)}});
  if (queue.settings.blocking) work->after.push_back(queues_.front().last);
  if (&queue == &queues_.front()) {
    for (const Queue& other : queues_) {
      if (other.settings.blocking) work->after.push_back(other.last);
    }
  }
  work->place = {queue.number, std::vector<std::uint64_t>(queue.number + 1)};
  work->place.follow(program_);
  for (const std::shared_ptr<const Work>& before : work->after) {
    if (before) work->place.follow(before->place);
  }
  ++work->place.seen[queue.number];
  start(*work);
  if (work->ended == kNever) open_.push_back(work);
  return queue.last = work;
}

void Streams::start(Work& work) {
  if (work.launch || !std::ranges::all_of(work.after, has_ended)) return;
  work.after.clear();
  Action action = std::exchange(work.action, {});
  if (auto* request = std::get_if<LaunchRequest>(&action)) {
    work.launch = gpu_->submit(std::move(*request));
    launches_.push_back(work.place);
    return;
  }
  if (const auto* copy = std::get_if<std::function<void()>>(&action)) (*copy)();
  work.ended = gpu_->now();
}

void Streams::advance() {
  const auto is_over = [&](const std::shared_ptr<Work>& work) {
    return work->launch && cbar::has_ended(gpu_->launch(*work->launch).state);
  };
  advance_();
  if (std::ranges::none_of(open_, is_over)) return;
  for (const std::shared_ptr<Work>& work : open_) {
    if (is_over(work)) work->ended = gpu_->now();
    start(*work);
  }
  open_.remove_if(has_ended);
}

void Streams::enqueue(Stream stream, Action action) {
  Queue& target = queue(stream);
  if (target.capture != nullptr) return target.capture->nodes.push_back(std::move(action));
  add(target, std::move(action));
}

void Streams::record(Stream stream, Event event) {
  Queue& source = queue(stream);
  Mark& mark = item_of(marks_, event);
  mark.capture = source.capture;
  if (mark.capture == nullptr) mark.work = add(source, {});
}

void Streams::wait_for(Stream stream, Event event) {
  Queue& target = queue(stream);
  const Mark& mark = item_of(marks_, event);
  if (mark.capture != nullptr && mark.capture->open) target.capture = mark.capture;
  if (target.capture == nullptr) add(target, {}, mark.work);
}

void Streams::synchronize(const Synchronize& request) {
  std::shared_ptr<const Work> awaited;
  if (const auto* event = std::get_if<Event>(&request.target)) awaited = item_of(marks_, *event).work;
  if (const auto* stream = std::get_if<Stream>(&request.target)) {
    Queue& target = queue(*stream);
    require(target.capture == nullptr, Error::kCaptureUnsupported);
    awaited = &target == &queues_.front() && !request.queries ? add(target, {}) : target.last;
  }
  const bool for_device = std::holds_alternative<std::monostate>(request.target);
  const auto is_ready = [&] { return for_device ? open_.empty() : has_ended(awaited); };
  while (!is_ready()) {
    advance();
    require(!request.queries || is_ready(), Error::kNotReady);
  }
  if (awaited) program_.follow(awaited->place);
  for (const Queue& each : queues_) {
    if (for_device && each.last) program_.follow(each.last->place);
  }
}

std::int64_t Streams::cycles_between(Event start, Event end) {
  const auto time = [&](Event event) {
    const Mark& mark = item_of(marks_, event);
    require(mark.settings.timed && mark.work, Error::kInvalidHandle);
    synchronize({event, true});
    return static_cast<std::int64_t>(mark.work->ended);
  };
  const std::int64_t first = time(start);
  return time(end) - first;
}

void Streams::begin_capture(Stream stream) {
  Queue& origin = queue(stream);
  require(&origin != &queues_.front(), Error::kCaptureUnsupported);
  require(origin.capture == nullptr, Error::kIllegalState);
  origin.capture = &captures_.emplace_back(Capture{.handle = Graph{captures_.size() + 1}, .origin = stream});
}

std::pair<Graph, std::size_t> Streams::captured(Stream stream) {
  const Capture* const capture = queue(stream).capture;
  require(capture != nullptr, Error::kIllegalState);
  return {capture->handle, capture->nodes.size()};
}

void Streams::end_capture(Stream stream) {
  Capture* const capture = queue(stream).capture;
  require(capture != nullptr && capture->origin == stream, Error::kIllegalState);
  capture->open = false;
  for (Queue& each : queues_) {
    if (each.capture == capture) each.capture = nullptr;
  }
}

void Streams::launch(const LaunchNode& request) {
  enqueue(request.stream, item_of(item_of(captures_, request.graph).nodes, request.node, 0));
}

}  // namespace cbar::cuda
