// Waves of the model, and of a second model that stands in for the RTL, read back from their files.
#include "tb/env/waves/waves.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "tb/env/engines/lockstep.h"
#include "tb/env/files/files.h"
#include "tb/env/files/input_error.h"
#include "verif/env/engines/tampered_model.h"
#include "verif/env/waves/vcd_file.h"
#include "verif/hardware/rules/port_bench.h"

namespace cbar {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

class WaveFiles : public testing::Test {
 protected:
  WaveFiles() { EXPECT_NE(mkdtemp(folder.data()), nullptr); }
  ~WaveFiles() override { std::filesystem::remove_all(folder); }

  std::string in_folder(const std::string& name) const { return folder + '/' + name; }
  std::string read(const std::string& name) const { return read_file(in_folder(name), 1 << 30); }
  auto files() const { return std::distance(std::filesystem::directory_iterator(folder), {}); }

  PortBench& start(WaveOptions options = {}) {
    if (options.path.empty()) options.path = in_folder("run.vcd");
    options.words = true;
    waves = std::make_unique<Waves>(options);
    auto model = waves->record(make_model_engine({}, false), "model");
    auto other = waves->record(std::make_unique<TamperedModel>(rtl), "rtl");
    bench = std::make_unique<PortBench>(make_lockstep(std::move(model), std::move(other)));
    return *bench;
  }

  VcdFile finish() {
    waves->close();
    return VcdFile(read("run.vcd"));
  }

  Cycle now() const { return bench->engine().now(); }

  std::string folder = testing::TempDir() + "cbar waves XXXXXX";
  Tampering rtl;
  std::unique_ptr<Waves> waves;
  std::unique_ptr<PortBench> bench;
};

TEST_F(WaveFiles, ShowOperationsCountersTargetsAndWaitBitsInTheirCycles) {
  const BenchBlock block = start().launch_block(2);
  const Cycle issued = now();
  block[1].run(Op::sync(3).count(64));
  block[0].run(Op::sync(3).count(64));
  const VcdFile vcd = finish();

  EXPECT_EQ(vcd.at("model.sm0.issue.opcode", issued), "sync");
  EXPECT_EQ(vcd.at("model.sm0.issue.opcode", issued + 1), "-");
  EXPECT_EQ(vcd.at("model.sm0.slot0.named_barriers.id3.arrivals", issued + 2), "0");
  EXPECT_EQ(vcd.at("model.sm0.slot0.named_barriers.id3.arrivals", issued + 3), "1");
  EXPECT_EQ(vcd.story("model.sm0.slot0.named_barriers.id3.target"), "0 2 0");
  EXPECT_EQ(vcd.story("model.sm0.slot0.named_barriers.id3.waiters"), "0 2 0");
  EXPECT_EQ(vcd.story("model.sm0.slot0.warp1"), "- running barrier_3 running");
  EXPECT_EQ(vcd.story("model.sm0.wake.warps"), "0 3 0");
  EXPECT_EQ(files(), 2);
}

TEST_F(WaveFiles, ShowEachMbarriersPhaseArrivalsAndBytesUntilTheSlotIsFreed) {
  const BenchCluster cluster = start().launch({});
  for (const Op& op : {Op::init(2), Op::arrive_expect_tx(64), Op::complete_tx(96), Op::arrive_expect_tx(32)}) {
    cluster[0][0].run(op.on(8));
  }
  bench->finish(cluster);
  const VcdFile vcd = finish();

  EXPECT_EQ(vcd.story("model.sm0.slot0.mbarriers.at8.pending"), "0 2 1 2 0");
  EXPECT_EQ(vcd.story("model.sm0.slot0.mbarriers.at8.bytes_owed"), "0 64 0");
  EXPECT_EQ(vcd.story("rtl.sm0.slot0.mbarriers.at8.bytes_early"), "0 32 0");
  EXPECT_EQ(vcd.story("rtl.sm0.slot0.mbarriers.at8.phase"), "0 1 0");
  EXPECT_THAT(read("run.gtkw"), HasSubstr("+{at8 pending}"));
}

TEST_F(WaveFiles, GiveBothEnginesTheSameNamesAndTimeBase) {
  const BenchCluster cluster = start().launch({.blocks = 2});
  cluster.run_all(Op::cluster_arrive());
  cluster.run_all(Op::cluster_wait());
  const VcdFile vcd = finish();

  EXPECT_EQ(vcd.story("rtl.sm1.up.kind"), "- join - arrive -");
  EXPECT_EQ(vcd.story("rtl.sm1.down.kind"), "- start - release -");
  EXPECT_EQ(vcd.story("rtl.sm1.slot0.cluster_barrier.phase"), "0 1");
  ASSERT_EQ(vcd.names_in("model"), vcd.names_in("rtl"));
  for (const std::string& name : vcd.names_in("model"))
    EXPECT_EQ(vcd.history("model." + name), vcd.history("rtl." + name));
  EXPECT_THAT(read("run.gtkw"), testing::AllOf(HasSubstr("-SM 1\n"), Not(HasSubstr("differences"))));
}

TEST_F(WaveFiles, ShowTheRanksGroupsAndPhaseOfAClustersEntry) {
  const BenchCluster cluster = start().launch({.blocks = 4, .group = 2});
  for (const unsigned rank : {3, 0, 2, 1}) cluster[rank].run_all(Op::cluster_arrive());
  for (const unsigned rank : {2, 3}) cluster[rank].run_all(Op::group_sync());
  cluster[0].run_all(Op::exit());
  const VcdFile vcd = finish();

  const std::string entry = "rtl.interconnect0.cluster0.";
  EXPECT_EQ(vcd.story(entry + "arrived"), "0 8 9 13 15 0");
  EXPECT_THAT(vcd.story(entry + "missing"), testing::EndsWith("15 7 6 2 0 15 14"));
  EXPECT_EQ(vcd.story(entry + "groups"), "0 2 3 0");
  EXPECT_EQ(vcd.story(entry + "group_arrived"), "0 4 12 0");
  EXPECT_EQ(vcd.story(entry + "exited"), "0 1");
  EXPECT_EQ(vcd.story(entry + "phase"), "0 1");
}

TEST_F(WaveFiles, NameEveryMarkerInTheFileAndTheFirst26InTheSaveFile) {
  start().pass(100);
  for (Cycle cycle = 40; cycle > 10; --cycle) waves->add_marker(cycle, "m" + std::to_string(cycle));
  waves->add_marker(5000, "outside");
  waves->mark(40, "race", "two writes");
  const VcdFile vcd = finish();

  EXPECT_EQ(vcd.history("notes.marker").size(), 31);
  EXPECT_EQ(vcd.at("notes.marker", 40), R"(race,\040m40)");
  EXPECT_EQ(vcd.story("notes.cause"), R"(two\040writes)");
  EXPECT_THAT(read("run.gtkw"),
              testing::AllOf(HasSubstr("] Arace, m40\n[markername] Bm39\n"), HasSubstr("] Zm15\n[signals")));
}

TEST_F(WaveFiles, StopTheClockInALongSleep) {
  const BenchBlock block = start().launch_block(1);
  bench->pass(10'000);
  const Cycle woken = now();
  block[0].run(Op::sync(0));
  const std::map<Cycle, std::string> clock = finish().history("model.clk");
  EXPECT_TRUE(clock.contains(100) && clock.contains(woken - 100));
  EXPECT_LT(clock.size(), 300);
}

TEST_F(WaveFiles, KeepLabelsAsTextUntilTheSlotIsFreed) {
  const BenchCluster cluster = start().launch({.blocks = 2});
  waves->label_block(SmId{1}, SlotId{0}, "k $end\n#9", 41);
  waves->label_warp(SmId{1}, SlotId{0}, 0, 120, 7);
  bench->finish(cluster);
  const VcdFile vcd = finish();

  EXPECT_EQ(vcd.story("model.sm1.slot0.kernel"), R"(- k\040\044end\012#9 -)");
  EXPECT_EQ(vcd.story("rtl.sm1.slot0.cluster"), "0 41 0");
  EXPECT_EQ(vcd.story("rtl.sm1.slot0.line"), "0 120 0");
  EXPECT_EQ(vcd.story("rtl.sm1.slot0.rank"), "0 1 0");
}

TEST_F(WaveFiles, MarkTheFirstFaultAndPutItsSmFirst) {
  const BenchCluster cluster = start().launch({.blocks = 3});
  const Cycle fault = now() + 3;
  cluster[2][0].run(Op::sync(16));
  const VcdFile vcd = finish();

  EXPECT_EQ(vcd.at("model.sm2.fault.kind", fault), "bad_barrier_id");
  EXPECT_EQ(vcd.story("model.sm0.slot0.context_port.state"), "- resident frozen");
  const std::string view = read("run.gtkw");
  EXPECT_THAT(view, HasSubstr(' ' + std::to_string(1000 * fault) + "\n[markername] Abad_barrier_id\n"));
  EXPECT_LT(view.find("-SM 2\n"), view.find("-SM 0\n"));
}

TEST_F(WaveFiles, AreWholeAfterAMismatchEvenIfNobodyClosesThem) {
  const BenchBlock block = start().launch_block(1);
  rtl.outputs = [](SmOutputs& out) { out.wake.reset(); };
  EXPECT_THROW(block[0].run(Op::sync(0)), CheckFailure);
  const Cycle mismatch = now();
  bench.reset();
  waves.reset();

  const VcdFile vcd(read("run.vcd"));
  EXPECT_EQ(vcd.last_cycle(), mismatch);
  EXPECT_EQ(vcd.at("model.sm0.wake.valid", mismatch), "1");
  EXPECT_EQ(vcd.at("rtl.sm0.wake.valid", mismatch), "0");
  EXPECT_THAT(read("run.gtkw"), testing::AllOf(HasSubstr("-differences\n"), HasSubstr("} rtl.sm0.wake.valid\n")));
}

TEST_F(WaveFiles, GoOnFarEnoughAfterAMarkerForGtkwaveToScrollToIt) {
  start().pass(1000);
  waves->mark(1000, "deadlock");
  EXPECT_EQ(finish().last_cycle(), 1014);
  EXPECT_THAT(read("run.gtkw"), HasSubstr("[timestart] 978000\n"));
}

TEST_F(WaveFiles, BeginAWindowWithTheStateThatCameBeforeIt) {
  const BenchBlock block = start({.from = 100, .to = 150}).launch_block(2);
  block[0].run(Op::sync(0));
  bench->pass(200);
  block[1].run(Op::sync(0));
  const VcdFile vcd = finish();

  EXPECT_EQ(vcd.first_cycle(), 100);
  EXPECT_EQ(vcd.last_cycle(), 150);
  EXPECT_EQ(vcd.story("model.sm0.slot0.warp0"), "barrier_0");
}

TEST_F(WaveFiles, KeepOnlyTheLastCyclesOfALongRun) {
  const BenchBlock idle = start({.last = 30}).launch_block(2);
  idle[0].run(Op::sync(9));
  const BenchBlock busy = bench->launch_block(8);
  for (unsigned round = 0; round < 2000; ++round) busy.run_all(Op::sync(0));  // Several spools' worth.
  const VcdFile vcd = finish();

  EXPECT_EQ(vcd.last_cycle(), now());
  EXPECT_EQ(vcd.first_cycle(), now() - 29);
  EXPECT_EQ(vcd.story("model.sm0.slot0.warp0"), "barrier_9");
  EXPECT_THAT(vcd.story("model.sm0.slot1.named_barriers.id0.arrivals"),
              testing::EndsWith("0 1 2 3 4 5 6 7 0 1 2 3 4 5 6 7 0"));
}

TEST_F(WaveFiles, HoldOnlyTheChosenSms) {
  start({.sms = {SmId{1}, SmId{7}}}).launch({.blocks = 3});
  const VcdFile vcd = finish();
  EXPECT_TRUE(vcd.has("model.sm1.slot0.rank"));
  EXPECT_EQ(vcd.story("model.sm7.idle"), "1");
  EXPECT_TRUE(vcd.names_in("model.sm0").empty());
  EXPECT_TRUE(vcd.names_in("rtl.sm2").empty());
}

TEST_F(WaveFiles, TakeTheCallersSignalsAheadOfTheEngine) {
  start();
  const WaveSignal address = waves->add_signal("cpu", "address", WaveFormat::kHex, 32);
  const WaveSignal access = waves->add_signal("cpu", "access", WaveFormat::kText);
  waves->set(address, 5, 0x40);
  waves->set_text(access, 500, "read");
  bench->launch_block(1);
  const VcdFile vcd = finish();

  EXPECT_EQ(vcd.history("cpu.address"), (std::map<Cycle, std::string>{{0, "0"}, {5, "64"}}));
  EXPECT_EQ(vcd.history("cpu.access"), (std::map<Cycle, std::string>{{0, "-"}, {500, "read"}}));
  EXPECT_THAT(read("run.gtkw"), HasSubstr("cpu.address[31:0]"));
}

TEST_F(WaveFiles, MergeTheRtlsOwnTraceWithinTheWindow) {
  start({.from = 2, .rtl_internals = true}).launch_block(1);
  std::ofstream(waves->rtl_trace_file()) << "$scope module unit $end $var wire 4 # count [3:0] $end\n"
                                            "$var wire 4 # alias [3:0] $end $upscope $end $enddefinitions $end\n"
                                            "#1\nb0001 #\n#2\nb0010 #\n#10\nb0011 #\n#11\nb0100 #\n";
  const VcdFile vcd = finish();
  EXPECT_EQ(vcd.history("rtl.internals.unit.count"), (std::map<Cycle, std::string>{{2, "2"}, {5, "4"}}));
  EXPECT_EQ(vcd.story("rtl.internals.unit.alias"), "2 4");
}

TEST_F(WaveFiles, AreFstIfTheNameSaysSo) {
  start({.path = in_folder("run.fst")}).launch_block(2)[0].run(Op::sync(1));
  waves->close();
  EXPECT_EQ(files(), 2);
  ASSERT_EQ(std::system(("cd '" + folder + "' && fst2vcd run.fst > back.vcd").c_str()), 0);

  const VcdFile vcd(read("back.vcd"));
  EXPECT_EQ(vcd.story("rtl.sm0.slot0.warp0"), "- running barrier_1");
  EXPECT_EQ(vcd.story("rtl.sm0.issue.lanes"), "0 4294967295 0");
}

TEST_F(WaveFiles, AreRefusedBeforeTheRunIfTheOptionsCannotWork) {
  std::filesystem::create_directory(in_folder("taken.gtkw"));
  const auto refusal = [](const char* text) { return ThrowsMessage<InputError>(HasSubstr(text)); };
  EXPECT_THAT([&] { Waves({.path = in_folder("missing/run.vcd")}); }, refusal("missing"));
  EXPECT_THAT([&] { Waves({.path = in_folder("taken.vcd")}); }, refusal("taken.gtkw"));
  EXPECT_THAT([&] { Waves({.path = in_folder("run.gtkw")}); }, refusal("end it in .vcd or .fst"));
  EXPECT_THAT([&] { Waves({.path = in_folder("run.vcd"), .from = 9, .to = 8}); }, refusal("is after its last"));
  EXPECT_THAT([&] { start({.sms = {SmId{16}}}); }, refusal("there is no SM 16"));
}

TEST_F(WaveFiles, LeaveAnEarlierFileAloneIfTheRunNeverBegins) {
  std::ofstream(in_folder("run.vcd")) << "earlier";
  start();
  waves->add_signal("cpu", "pc", WaveFormat::kHex, 32);
  waves->close();
  EXPECT_EQ(read("run.vcd"), "earlier");
  EXPECT_EQ(files(), 1);
}

TEST_F(WaveFiles, ReportAFailedWrite) {
  start({.path = "/dev/full"}).launch_block(1);
  EXPECT_THAT([&] { waves->close(); }, ThrowsMessage<InputError>(HasSubstr("No space left")));
}

}  // namespace
}  // namespace cbar
