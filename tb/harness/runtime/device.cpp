#include "tb/harness/runtime/device.h"

#include <algorithm>

#include "tb/harness/runtime/allocations.h"
#include "tb/harness/runtime/device_properties.h"
#include "tb/harness/runtime/modules.h"
#include "tb/harness/runtime/refusal.h"
#include "tb/harness/runtime/streams.h"

namespace cbar::cuda {
namespace {

struct SimulationOver {};

template <class... Values>
Reply reply(Values... values) {
  return {{static_cast<std::uint64_t>(values)...}};
}

// A GPU does not report a hang or the misuse of a barrier.
std::optional<Error> error_for(const GpuFault& fault) {
  if (fault.cause == FaultCause::kMisaligned) return Error::kMisalignedAddress;
  if (fault.cause == FaultCause::kAssertion) return Error::kAssert;
  if (fault.kind == FaultKind::kBadAddress) return Error::kIllegalAddress;
  if (fault.kind == FaultKind::kTrap) return Error::kLaunchFailure;
  return std::nullopt;
}

void copy_lines(void* to, std::uint64_t to_pitch, const void* from, std::uint64_t from_pitch, Extent extent) {
  for (std::uint64_t line = 0; line < extent.height; ++line) {
    std::memmove(static_cast<char*>(to) + line * to_pitch, static_cast<const char*>(from) + line * from_pitch,
                 extent.width);
  }
}

}  // namespace

// One function for each request, whose data is in `data`.
class Device::Parts {
 public:
  Parts(Gpu& simulated, DeviceOptions chosen)
      : gpu(simulated),
        options(std::move(chosen)),
        memory(gpu.memory()),
        modules_(gpu, options.program),
        streams_(gpu, [this] {
          if (!options.advance()) throw SimulationOver{};
        }) {}

  Reply serve(const GetAttribute& r) const { return reply(device_attribute(gpu.config(), r.number)); }
  Reply serve(const GetProperties& /*r*/) const {
    return {{kDeviceBytes, kDeviceBytes - memory.used_bytes()}, device_properties(gpu.config())};
  }
  Reply serve(const Refuse& /*r*/) const { throw Unsupported(data); }

  Reply serve(const Allocate& r) { return reply(memory.allocate(r.bytes, r.kind)); }

  Reply serve(const Free& r) {
    streams_.synchronize(r.stream ? Synchronize{*r.stream} : Synchronize{});
    const Allocations::Allocation freed = memory.find(r.address);
    memory.free(r.address);
    return reply(freed.bytes, freed.kind);
  }

  Reply serve(const FindAllocation& r) const {
    const Allocations::Allocation found = memory.find(r.address);
    return reply(found.address, found.bytes, found.kind);
  }

  void serve(const Copy& r) {
    const bool staged = r.from.address == 0;
    if (!staged) memory.host(r.from, r.extent);
    write(r.stream, r.to, r.extent, [this, r, staged, bytes = std::move(data)](std::uint8_t* to) {
      const void* from = staged ? static_cast<const void*>(bytes.data()) : memory.host(r.from, r.extent);
      copy_lines(to, r.to.pitch, from, r.from.pitch, r.extent);
    });
  }

  void serve(const Fill& r) {
    write(r.stream, r.to, r.extent, [r, pattern = std::move(data)](std::uint8_t* to) {
      for (std::uint64_t line = 0; line < r.extent.height; ++line, to += r.to.pitch) {
        std::ranges::copy(pattern, to);
        for (std::uint64_t at = pattern.size(); at < r.extent.width; at *= 2)
          std::memcpy(to + at, to, std::min(at, r.extent.width - at));
      }
    });
  }

  Reply serve(const Read& r) {
    streams_.synchronize({r.stream});
    const std::uint8_t* from = memory.host(r.from, r.extent);
    Reply lines{.data = std::string(r.extent.width * r.extent.height, '\0')};
    copy_lines(lines.data.data(), r.extent.width, from, r.from.pitch, r.extent);
    return lines;
  }

  Reply serve(const LoadModule& /*r*/) { return reply(modules_.load(data)); }
  Reply serve(const FindKernel& r) { return reply(modules_.find_kernel(r.module, data)); }

  Reply serve(const FindVariable& r) {
    const ModuleVariable& variable = modules_.variable(r.module, data);
    if (r.managed) memory.make_managed(variable.address);
    return reply(variable.address, variable.bytes);
  }

  Reply serve(const GetParameters& r) {
    const KernelInfo& kernel = modules_.info(r.kernel);
    Reply slots = reply(kernel.parameter_bytes);
    for (const KernelParameter& each : kernel.parameters)
      slots.data += bytes_of(ParameterSlot{each.offset, each.bytes});
    return slots;
  }

  Reply serve(const GetKernelAttributes& r) { return {.data = std::string(bytes_of(modules_.attributes(r.kernel)))}; }

  // To CUDA, a lower number is more urgent.
  void serve(const Launch& r) {
    LaunchRequest request = modules_.prepare(r, data);
    request.priority = -std::clamp(r.priority.value_or(streams_.settings(r.stream).priority), kHighestPriority, 0);
    request.preemption = options.preemption;
    streams_.enqueue(r.stream, std::move(request));
  }

  Reply serve(const GetOccupancy& r) {
    const Modules::Residents residents = modules_.occupancy(r.launch);
    return reply(residents.blocks, residents.clusters, residents.largest_cluster);
  }

  Reply serve(const CreateStream& r) { return reply(streams_.create(r)); }
  Reply serve(const CreateEvent& r) { return reply(streams_.create(r)); }
  Reply serve(const MeasureEvents& r) { return reply(streams_.cycles_between(r.start, r.end), gpu.config().clock_mhz); }

  Reply serve(const CaptureEmptyNode& r) {
    const auto [graph, nodes] = streams_.captured(r.stream);
    streams_.enqueue(r.stream, {});
    return reply(graph, nodes);
  }

  Reply serve(const EndCapture& r) {
    const auto [graph, nodes] = streams_.captured(r.stream);
    streams_.end_capture(r.stream);
    return reply(graph, nodes);
  }

  Reply serve(const DescribeStream& r) {
    const CreateStream& settings = streams_.settings(r.stream);
    return reply(!settings.blocking, settings.priority, streams_.is_capturing(r.stream));
  }

  void serve(const SetKernelAttribute& r) { modules_.set_attribute(r); }
  void serve(const RecordEvent& r) { streams_.record(r.stream, r.event); }
  void serve(const WaitForEvent& r) { streams_.wait_for(r.stream, r.event); }
  void serve(const Synchronize& r) { streams_.synchronize(r); }
  void serve(const BeginCapture& r) { streams_.begin_capture(r.stream); }
  void serve(const LaunchNode& r) { streams_.launch(r); }

  const Streams& streams() const { return streams_; }

  Gpu& gpu;
  DeviceOptions options;
  Allocations memory;
  std::string data;
  bool over = false;

 private:
  // The destination is checked now, and again when the stream gets there, as it may have been freed.
  template <class Write>
  void write(Stream stream, Lines to, Extent extent, Write action) {
    memory.host(to, extent);
    streams_.enqueue(stream, [this, to, extent, action = std::move(action)] {
      try {
        action(memory.host(to, extent));
      } catch (const Refusal&) {
        throw Unsupported("the program freed memory that a copy in another stream had yet to use");
      }
    });
  }

  Modules modules_;
  Streams streams_;
};

Device::Device(Gpu& gpu, DeviceOptions options) : parts_(std::make_unique<Parts>(gpu, std::move(options))) {}

Device::~Device() = default;

std::string Device::shared_file() const { return parts_->memory.shared_file(); }

bool Device::precedes(LaunchId earlier, LaunchId later) const { return parts_->streams().precedes(earlier, later); }

std::optional<Reply> Device::serve(const Request& request, std::string data) {
  const auto serve = [this](const auto& each) -> Reply {
    if constexpr (std::is_void_v<decltype(parts_->serve(each))>) {
      parts_->serve(each);
      return {};
    } else {
      return parts_->serve(each);
    }
  };
  try {
    parts_->data = std::move(data);
    if (!parts_->over) return std::visit(serve, request);
  } catch (const Refusal& refusal) {
    if (!refusal.note.empty()) parts_->options.note(refusal.note);
    return Reply{.error = refusal.error};
  } catch (const SimulationOver&) {
    parts_->over = true;
  }
  const std::span<const GpuFault> faults = parts_->gpu.faults();
  const std::optional<Error> error = faults.empty() ? std::nullopt : error_for(faults.front());
  if (!error || std::holds_alternative<Refuse>(request)) return std::nullopt;
  return Reply{.error = *error};
}

}  // namespace cbar::cuda
