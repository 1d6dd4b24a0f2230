// The pin-level modules: against their Verilated twins, and in the hands of someone who makes mistakes.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "sc_models/ports/simulate.h"
#include "tb/env/rtl/rtl_engine.h"
#include "tb/env/scoreboard/scoreboard.h"
#include "tb/env/stimulus/random_stimulus.h"
#include "verif/env/twins/pin_benches.h"

namespace cbar {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr unsigned kSeeds = 200;

template <class... Words>
auto reports(const Words&... words) {
  return testing::ThrowsMessage<std::exception>(AllOf(HasSubstr(words)...));
}

// Each seed goes on where the time of the last has ended, or at its own start if that is later.
void run_seeds(Engine& engine, bool registers) {
  StimulusTotals all;
  simulate([&] {
    for (unsigned seed = 1; seed <= kSeeds; ++seed) {
      SCOPED_TRACE(seed);
      StimulusKnobs knobs = draw_knobs(seed, engine.sizes(), registers);
      knobs.operations = 200;
      knobs.program_length = std::min(knobs.program_length, 100U);
      const StimulusTotals totals = run_random_stimulus(engine, seed, knobs);
      all.operations += totals.operations;
      all.faulted += totals.faulted;
      all.preemptions += totals.preemptions;
    }
  });
  EXPECT_GE(all.operations, 200 * kSeeds);
  EXPECT_GT(all.faulted, 0);
  EXPECT_GT(all.preemptions, 0);
  std::cout << all.operations << " operations\n";
}

HardwareSizes parts_sizes(unsigned sms) {
  HardwareSizes sizes = built_rtl_sizes(false);
  sizes.sms = sizes.links = sms;
  return sizes;
}

TEST(Twins, UnitsAndInterconnectAgreeInEveryCycleOf200Seeds) {
  auto owned = std::make_unique<PartsBench>(parts_sizes(3));
  const PartsBench& bench = *owned;
  const std::unique_ptr<Engine> checked = with_scoreboard(std::move(owned));
  run_seeds(*checked, false);
  EXPECT_GT(std::min({bench.block_replies, bench.named_replies, bench.cluster_replies}), 0);
  std::cout << bench.edges << " cycles\n";
}

TEST(Twins, TopsAgreeInEveryCycleOf200Seeds) {
  TopBench bench(built_rtl_sizes(true));
  run_seeds(bench, true);
  EXPECT_GT(bench.reads, 0);
  std::cout << bench.edges << " cycles\n";
}

TEST(Twins, TheBenchSeesOutputsThatDiffer) {
  struct Driver : sc_core::sc_module {
    explicit Driver(const sc_core::sc_module_name& name) : sc_module(name) {}
    sc_core::sc_out<Wake> wake{"wake"};
  };
  Driver one("one");
  Driver other("other");
  Patchbay bay;
  bay(one.wake, other.wake);
  other.wake.initialize({.result = 7});
  sc_core::sc_start(1, sc_core::SC_NS);
  EXPECT_THAT([&] { bay.compare(); }, reports("one.wake is", "result=7"));
}

TEST(Pins, ASizeOutOfRangeIsReportedWithTheModule) {
  EXPECT_THAT([] { UnitModel("sm3", {.lanes = 33}); }, reports("/cbar/size", "sm3: lanes must be"));
  EXPECT_THAT([] { InterconnectModel("hub", {.links = 17}); }, reports("/cbar/size", "hub: links must be 1 to 16"));
  EXPECT_THAT([] { TopModel("gpu", {.sms = 17}); }, reports("/cbar/size", "gpu: sms must be 1 to 16"));
}

TEST(Pins, ASizeThatTheRtlWasNotBuiltForIsReportedWithItsOption) {
  HardwareSizes sizes = built_rtl_sizes(true);
  sizes.lanes = sizes.lanes == 8 ? 16 : 8;
  EXPECT_THAT([&] { UnitRtl("sm3", sizes); }, reports("/cbar/size", "sm3: ", "-DCBAR_RTL_LANES="));
  EXPECT_THAT([&] { InterconnectRtl("hub", sizes); }, reports("/cbar/size", "hub: ", "-DCBAR_RTL_LANES="));
  EXPECT_THAT([&] { TopRtl("gpu", sizes); }, reports("/cbar/size", "gpu: ", "-DCBAR_RTL_LANES="));
}

TEST(Pins, AnUnboundPortIsNamed) {
  UnitModel unit("sm3", {});
  SmSignals signals("signals");
  unit.bind(signals);
  EXPECT_THAT([] { sc_core::sc_start(); }, reports("not bound", "sm3."));
}

// Both kinds of bench, with a running block of warp 0 in slot 0 of SM 1.
class Duties : public testing::TestWithParam<bool> {
 protected:
  void expect_report(const std::string& port, const std::string& duty, const std::function<void()>& mistake) {
    const std::string name = GetParam() ? port + (port == "time_i" ? "" : "_1") : port;
    const auto run = [&] {
      simulate([&] {
        bench->reset();
        give({.command = Command{.place = {.cluster_size = 1, .group_size = 1, .warps = 1}, .data = 1}});
        while (bench->next_activity() != kNever) give({});
        mistake();
        give({});
      });
    };
    EXPECT_THAT(run, reports("/cbar/duty", "." + name + ": " + duty));
  }

  void give(SmInputs inputs) {
    inputs.sm = SmId{1};
    bench->tick({.sms = {inputs}});
  }

  std::unique_ptr<PinBench> bench = GetParam()
                                        ? std::unique_ptr<PinBench>(std::make_unique<TopBench>(built_rtl_sizes(true)))
                                        : std::make_unique<PartsBench>(parts_sizes(2));
};

TEST_P(Duties, AnOperationFromAnotherWarpIsReported) {
  expect_report("issue_i", "the warp is not one of the slot's",
                [&] { give({.issue = Operation{.warp = WarpId{1}, .lanes = 1}}); });
}

TEST_P(Duties, LanesThatIssueBeforeTheirWakeAreReported) {
  expect_report("issue_i", "a lane has exited or is stopped", [&] {
    for (int time = 0; time < 2; ++time) give({.issue = Operation{.opcode = Opcode::kSync, .lanes = 1}});
  });
}

TEST_P(Duties, AnOperandThatIsWiderThanItsWiresIsReported) {
  expect_report("issue_i", "the tag does not fit", [&] { give({.issue = Operation{.tag = 1 << 24, .lanes = 1}}); });
}

TEST_P(Duties, ALaunchIntoAnOccupiedSlotIsReported) {
  expect_report("command_i", "the slot is not free", [&] {
    give({.command = Command{.place = {.cluster_size = 1, .group_size = 1, .warps = 2}, .data = 1}});
  });
}

TEST_P(Duties, AWordWithoutAReadIsReported) {
  expect_report("word_i", "a word answers no read", [&] { give({.word = 1}); });
}

TEST_P(Duties, TimeThatLeapsWhileBusyIsReported) {
  expect_report("time_i", "the time must grow by one", [&] {
    give({.issue = Operation{.opcode = Opcode::kSync, .lanes = 1}});
    bench->skip_to(bench->now() + 5);
  });
}

INSTANTIATE_TEST_SUITE_P(Pins, Duties, testing::Bool(), [](const auto& info) { return info.param ? "top" : "parts"; });

template <class... Values>
void trace_each(sc_core::sc_trace_file* file, const std::tuple<sc_core::sc_signal<Values>...>& signals) {
  unsigned number = 0;
  std::apply([&](const auto&... each) { (sc_trace(file, each, "s" + std::to_string(number++)), ...); }, signals);
}

TEST(PortTypes, EachGoesThroughASignalATraceAndAStream) {
  using sc_core::sc_signal;
  std::tuple<sc_signal<Operation>, sc_signal<std::optional<Wake>>, sc_signal<Command>, sc_signal<SlotEvent>,
             sc_signal<Fault>, sc_signal<WordRequest>, sc_signal<Commit>, sc_signal<UpMessage>, sc_signal<DownMessage>,
             sc_signal<BlockReply>, sc_signal<NamedReply>, sc_signal<ClusterReply>, sc_signal<SlotId>,
             sc_signal<ApbRequest>, sc_signal<BusOutputs>, sc_signal<SmInputs>, sc_signal<SmOutputs>,
             sc_signal<UnitOutputs>, sc_signal<UpLink>, sc_signal<DownLink>, sc_signal<UnitReplies>>
      signals;
  const std::string path = testing::TempDir() + "cbar_port_types" + std::to_string(getpid());
  sc_core::sc_trace_file* file = sc_core::sc_create_vcd_trace_file(path.c_str());
  trace_each(file, signals);
  sc_core::sc_start(1, sc_core::SC_NS);
  std::get<0>(signals).write({.opcode = Opcode::kRedPopc});
  std::get<1>(signals).write(Wake{.warps = 5});
  sc_core::sc_start(1, sc_core::SC_NS);
  sc_core::sc_close_vcd_trace_file(file);

  std::ostringstream text;
  text << std::ifstream(path + ".vcd").rdbuf();
  std::filesystem::remove(path + ".vcd");
  const std::string vcd = text.str();
  EXPECT_THAT(vcd, AllOf(HasSubstr(" opcode [7:0] "), HasSubstr(" s1_valid "), HasSubstr(" links_15 [7:0] ")));
  // The opcode, the flag of the optional and its warps.
  EXPECT_THAT(vcd.substr(vcd.find("#1000\n")), testing::ContainsRegex("#1000\nb0?100 \\w+\n1\\w+\nb0?101 \\w+\n"));

  text.str("");
  text << std::get<1>(signals).read();
  EXPECT_EQ(text.str(), "{warps=0x5 lanes=0x0 result=0}");
}

}  // namespace
}  // namespace cbar
