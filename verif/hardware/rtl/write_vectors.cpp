// Runs random stimulus on the model alone, and prints what vector_bench.sv drives and expects in each clocked cycle.
// usage: cbar-vectors SEED OPERATIONS 'hardware ...', with the hardware as a trace states it.
#include <fmt/core.h>

#include <string>

#include "sc_models/barrier/model_engine.h"
#include "sc_models/ports/forwarding_engine.h"
#include "sc_models/ports/simulate.h"
#include "tb/env/rtl/port_layout.h"
#include "tb/env/stimulus/random_stimulus.h"
#include "tb/env/trace/trace.h"

namespace cbar {
namespace {

// A field of a port, and its width unless it is a record.
template <class Value>
struct Field {
  Value value;
  unsigned width = 1;
};

// Prints the fields as one binary number, the first highest.
template <class... Value>
void print_word(const HardwareSizes& sizes, Field<Value>... fields) {
  std::string digits;
  const auto append = [&](auto number, unsigned /*low*/, unsigned width) {
    while (width > 0) digits += (static_cast<std::uint64_t>(number) >> --width & 1) != 0 ? '1' : '0';
  };
  packing::BitCursor<decltype(append)> cursor{sizes, 0, append};
  (cursor(fields.value, fields.width), ...);
  fmt::print("{} ", digits);
}

template <class Value>
Field<Value> field(Value value, unsigned width = 1) {
  return {value, width};
}

class VectorWriter final : public ForwardingEngine {
 public:
  using ForwardingEngine::ForwardingEngine;

  void reset() override {
    print_cycle({}, false);
    print_cycle({}, false);
    inner().reset();
  }

  void tick(const CycleInputs& inputs) override {
    print_cycle(inputs, true);
    inner().tick(inputs);
  }

 private:
  void print_cycle(const CycleInputs& inputs, bool running) const {
    const ApbRequest request = inputs.bus.value_or(ApbRequest{});
    print_word(sizes(), field(running), field(now(), 32), field(inputs.bus.has_value()), field(request.enable),
               field(request.write), field(request.strobe, 4), field(request.address, 12), field(request.data, 32));
    print_word(sizes(), field(bus().ready), field(bus().error), field(bus().interrupt), field(bus().data, 32));
    for (unsigned sm = 0; sm < sizes().sms; ++sm) {
      const auto driven = std::ranges::find(inputs.sms, static_cast<SmId>(sm), &SmInputs::sm);
      const SmInputs in = driven != inputs.sms.end() ? *driven : SmInputs{};
      print_word(sizes(), field(in.issue), field(in.command), field(in.word, 64), field(!in.stall_memory),
                 field(in.stall_up), field(in.stall_down));
      const SmOutputs& out = outputs(static_cast<SmId>(sm));
      print_word(sizes(), field(out.wake), field(out.event), field(out.fault), field(out.memory), field(out.commit),
                 field(out.alarm, 32), field(out.waiting, sizes().warps), field(out.issue_ready),
                 field(out.command_ready), field(out.idle));
    }
    fmt::print("\n");
  }
};

void write_vectors(std::uint64_t seed, std::uint64_t operations, const std::string& hardware) {
  const HardwareSizes sizes = parse_trace("cbar-trace 1\n" + hardware, "the command line", {}).header.sizes;
  VectorWriter engine(make_model_engine(sizes, true));
  StimulusKnobs knobs = draw_knobs(seed, sizes, true);
  knobs.operations = operations;
  // No coverage steers it, so it draws a new mix at every chance.
  simulate([&] { run_random_stimulus(engine, seed, knobs, [] { return std::size_t{0}; }); });
}

}  // namespace
}  // namespace cbar

int main(int argc, char** argv) {
  try {
    if (argc != 4) throw std::invalid_argument("usage: cbar-vectors SEED OPERATIONS 'hardware ...'");
    cbar::write_vectors(std::stoull(argv[1]), std::stoull(argv[2]), argv[3]);
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 2;
  }
}
