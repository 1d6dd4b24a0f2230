// Streams, events and captured graphs. Work starts once what it follows has ended, so the kernels of several streams
// share the device. Time passes only while the program waits or asks; copies take none.
#pragma once

#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <variant>
#include <vector>

#include "tb/harness/gpu/gpu.h"
#include "tb/harness/runtime/protocol.h"

namespace cbar::cuda {

// These throw Refusal, and pass on what `advance` throws.
class Streams {
 public:
  // A kernel, a copy, or only a point in a stream.
  using Action = std::variant<std::monostate, LaunchRequest, std::function<void()>>;

  // `advance` lets the device run for a while, and at most until a launch ends.
  Streams(Gpu& gpu, std::function<void()> advance);

  Stream create(const CreateStream& settings);
  Event create(const CreateEvent& settings);
  const CreateStream& settings(Stream stream) { return queue(stream).settings; }
  bool is_capturing(Stream stream) { return queue(stream).capture != nullptr; }

  void enqueue(Stream stream, Action action);
  void record(Stream stream, Event event);
  void wait_for(Stream stream, Event event);
  void synchronize(const Synchronize& request);
  std::int64_t cycles_between(Event start, Event end);

  // Whether streams, events and the program's own waits order two launches, however long either takes.
  bool precedes(LaunchId earlier, LaunchId later) const;

  // A graph's nodes are numbered in the order of their capture.
  void begin_capture(Stream stream);
  std::pair<Graph, std::size_t> captured(Stream stream);  // So far.
  void end_capture(Stream stream);
  void launch(const LaunchNode& request);

 private:
  // A place in a stream, and how much of each stream's work comes before it or is it.
  struct Place {
    std::size_t stream = 0;
    std::vector<std::uint64_t> seen;

    void follow(const Place& other);
  };
  struct Work {
    Action action;
    std::vector<std::shared_ptr<const Work>> after;
    Place place;
    std::optional<LaunchId> launch;
    Cycle ended = kNever;
  };
  struct Capture {
    std::vector<Action> nodes;
    Graph handle{};
    Stream origin{};
    bool open = true;
  };
  struct Queue {
    CreateStream settings;
    std::size_t number = 0;
    std::shared_ptr<const Work> last;
    Capture* capture = nullptr;
  };
  struct Mark {
    CreateEvent settings;
    std::shared_ptr<const Work> work;
    Capture* capture = nullptr;
  };

  static bool has_ended(const std::shared_ptr<const Work>& work) { return !work || work->ended != kNever; }

  Queue& queue(Stream stream);
  std::shared_ptr<const Work> add(Queue& queue, Action action, std::shared_ptr<const Work> also_after = {});
  void start(Work& work);
  void advance();

  Gpu* gpu_;
  std::function<void()> advance_;
  std::deque<Queue> queues_;
  std::deque<Mark> marks_;
  std::deque<Capture> captures_;
  Place program_;                          // what it has waited for
  std::vector<Place> launches_;            // by their ids
  std::list<std::shared_ptr<Work>> open_;  // in the order of their requests
};

}  // namespace cbar::cuda
