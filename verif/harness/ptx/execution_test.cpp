// Instructions, memory, calls and divergence.
#include <gmock/gmock.h>

#include <fstream>

#include "verif/harness/ptx/rig.h"

namespace cbar {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using Kind = ExecutionFault::Kind;

std::vector<std::uint32_t> result_of(std::string_view body, std::string_view declarations = "",
                                     std::uint32_t threads = 32) {
  Rig rig(test_kernel(body, declarations), {.threads = threads});
  EXPECT_TRUE(rig.run()) << rig.fault.value_or(ExecutionFault{.message = "it hangs"}).message;
  return rig.words(threads);
}

ExecutionFault fault_of(std::string_view body, std::string_view declarations = "", RigShape shape = {}) {
  Rig rig(test_kernel(body, declarations), shape);
  rig.run();
  return rig.fault.value_or(ExecutionFault{.message = "no fault"});
}

class Sweep : public testing::TestWithParam<std::string> {};

TEST_P(Sweep, EveryInstructionGivesTheBitsOfTheGpu) {
  const std::string corpus = CBAR_SOURCE_DIR "/verif/silicon/";
  Rig rig(PtxModule::load(corpus + "ptx/isa.ptx"), "isa_" + GetParam(), {.threads = 256, .blocks = 16});
  ASSERT_TRUE(rig.run());
  std::ifstream file(corpus + "expected/isa_" + GetParam() + ".bin", std::ios::binary);
  const std::vector<std::uint32_t> actual = rig.words(256);
  for (std::size_t i = 0; i < actual.size(); ++i) {
    std::uint32_t expected = 0;
    ASSERT_TRUE(file.read(reinterpret_cast<char*>(&expected), sizeof expected));
    EXPECT_EQ(actual[i], expected) << "the kernel's instruction " << i;
  }
}

INSTANTIATE_TEST_SUITE_P(Silicon, Sweep,
                         testing::Values("integer", "bits", "video", "single", "approximate", "double", "half",
                                         "convert", "atomic", "fused", "warp", "library"),
                         [](const auto& sweep) { return sweep.param; });

TEST(Memory, AnOverrunNamesItsLanesAndItsBuffer) {
  const ExecutionFault fault = fault_of("st.global.u32 [%out+8], 1;", "", {.words = 30});
  EXPECT_EQ(fault.kind, Kind::kBadAddress);
  EXPECT_EQ(fault.lanes, 0xF0000000);
  EXPECT_THAT(fault.message, HasSubstr("a store of 4 bytes goes to the first byte past the end of out"));
}

TEST(Memory, EverySpaceIsChecked) {
  const std::pair<const char*, const char*> cases[] = {
      {"ld.global.u32 %r1, [%base+-4];", "4 bytes before out"},
      {"ld.u32 %r1, [0];", "0x0, outside every buffer"},
      {"ld.global.v2.u32 {%r1, %r2}, [%out];", "out+4, which is misaligned"},
      {"atom.shared.add.u32 %r1, [s+64], 1;", "s+64, outside the block's 64 bytes"},
      {"ld.shared.u32 %r1, [s-4];", "before the first shared variable"},
      {"mapa.shared::cluster.u32 %r1, s, 2; ld.shared::cluster.u32 %r1, [%r1];",
       "rank 2, but the cluster has 2 blocks"},
      {"mapa.shared::cluster.u32 %r1, s, 1; ld.shared.u32 %r1, [%r1];", "needs .shared::cluster"},
      {".local .b32 l[4]; st.local.u32 [l+16], 1;", "local address 16"},
      {"ld.const.u32 %r1, [c+4];", "constant address 4"},
      {"cvta.const.u64 %rd1, c; st.u32 [%rd1], 1;", "read-only"},
      {"ld.param.u64 %rd1, [n];", "parameter address 8"},
      {"mbarrier.init.b64 [%base], 1;", "out is not in shared memory"},
      {"mov.u64 %rd1, 64; call %rd1, any;", "no function"},
  };
  for (const auto& [body, cause] : cases) {
    const ExecutionFault fault = fault_of(body, ".shared .align 8 .b8 s[64]; .const .u32 c;", {.blocks = 2});
    EXPECT_EQ(fault.kind, Kind::kBadAddress) << body;
    EXPECT_THAT(fault.message, HasSubstr(cause));
  }
}

TEST(Memory, ABlockThatHasExitedCannotBeRead) {
  const char* body = R"(mov.u32 %r1, %cluster_ctarank; setp.eq.u32 %p1, %r1, 1; @%p1 exit;
      mapa.shared::cluster.u32 %r1, s, 1; ld.shared::cluster.u32 %r1, [%r1];)";
  EXPECT_EQ(fault_of(body, ".shared .u32 s;", {.blocks = 2}).kind, Kind::kExitedBlockAccess);
}

TEST(Memory, OnlyRealChangesAreCounted) {
  Rig rig(
      test_kernel(R"(.local .u32 l; st.local.u32 [l], 7; st.global.u32 [%out], 0; atom.global.cas.b32 %r1, [%out], 1, 2;
      st.global.u32 [%out], 7; st.global.u32 [%out], 7; red.global.add.u32 [%out], 1;)"));
  ASSERT_TRUE(rig.run());
  EXPECT_EQ(rig.device.memory_changes, 2);
}

TEST(Memory, VectorRegistersMoveWholeAndByElement) {
  EXPECT_THAT(
      result_of(R"(.reg .v2 .u32 v; mov.v2.u32 v, {3, 4}; add.u32 v.y, v.y, v.x; st.global.v2.u32 [%base], v;)", "", 2),
      ElementsAre(3, 7));
}

constexpr std::string_view kSum = R"(.func (.reg .u32 total) sum(.reg .u32 k) {
    .reg .pred done; .reg .u32 less;
    mov.u32 total, 0; setp.eq.u32 done, k, 0; @done ret;
    sub.u32 less, k, 1; call (total), sum, (less); add.u32 total, total, k; })";

TEST(Calls, LanesRecurseToDifferentDepths) {
  EXPECT_THAT(result_of("call (%r1), sum, (%t); st.global.u32 [%out], %r1;", kSum, 6), ElementsAre(0, 1, 3, 6, 10, 15));
}

TEST(Calls, EndlessRecursionIsATrap) {
  EXPECT_THAT(fault_of("call (%r1), sum, (-1);", kSum).message, HasSubstr("limited to a depth of 4096"));
  EXPECT_THAT(fault_of("call f;", ".func f() { .local .b8 l[9000]; call f; }").message,
              HasSubstr("the stack overflows"));
  EXPECT_THAT(fault_of("alloca.u64 %rd1, -1;").message, HasSubstr("the stack overflows"));
}

TEST(Calls, TheStackCanBeRestored) {
  EXPECT_THAT(
      result_of(R"(L: stacksave.u64 %rd1; alloca.u64 %rd2, 100000, 16; st.local.u32 [%rd2], %r1; stackrestore.u64 %rd1;
      add.u32 %n, %n, 1; setp.lt.u32 %p1, %n, 9; @%p1 bra L; st.global.u32 [%out], %n;)"),
      Each(9));
}

std::string string_variable(std::string_view name, std::string_view text) {
  std::string declaration = ".global .b8 " + std::string(name) + "[] = {";
  for (const char c : text) declaration += std::to_string(c) + ",";
  return declaration + "0};";
}

TEST(Calls, PrintfFormatsEachLanesArguments) {
  Rig rig(test_kernel(
              R"(.local .align 8 .b8 a[40]; cvta.local.u64 %rd1, a; cvta.global.u64 %rd2, format; mov.u64 %rd3, word;
      st.u32 [%rd1], %t; st.f64 [%rd1+8], 2.5; st.u64 [%rd1+16], -1; st.u64 [%rd1+24], %rd3; st.v2.u32 [%rd1+32], {3, 65};
      call (%r1), vprintf, (%rd2, %rd1); st.global.u32 [%out], %r1;)",
              ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);" +
                  string_variable("format", "%03d %.2f %llx %-4s|%*c 100%% %n\n") + string_variable("word", "ok")),
          {.threads = 2});
  ASSERT_TRUE(rig.run());
  EXPECT_EQ(rig.printed, "000 2.50 ffffffffffffffff ok  |  A 100% %n\n001 2.50 ffffffffffffffff ok  |  A 100% %n\n");
  EXPECT_EQ(rig.word(0), 6);
}

TEST(Calls, AFailedAssertionIsATrapWithItsText) {
  const ExecutionFault fault = fault_of(
      "setp.gt.u32 %p1, %t, 29; @%p1 call __assertfail, (what, file, 12, file, 1);",
      ".extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d, .param .b64 e);" +
          string_variable("what", "t < 30") + string_variable("file", "a.cu"));
  EXPECT_EQ(fault.kind, Kind::kTrap);
  EXPECT_EQ(fault.lanes, 0xC0000000);
  EXPECT_THAT(fault.message, HasSubstr("assertion `t < 30` failed at a.cu:12"));
}

TEST(Calls, FreedMemoryIsGone) {
  const char* heap = ".extern .func (.param .b64 r) malloc(.param .b64 s); .extern .func free(.param .b64 p);";
  EXPECT_EQ(fault_of("call (%rd1), malloc, (8); call free, (%rd1); st.u32 [%rd1], 1;", heap).kind, Kind::kBadAddress);
  EXPECT_THAT(fault_of("call free, (%base);", heap).message, HasSubstr("not a live block"));
  EXPECT_THAT(result_of("call (%rd1), malloc, (1 << 40); set.eq.u32.u64 %r1, %rd1, 0; st.u32 [%out], %r1;", heap),
              Each(UINT32_MAX));
}

constexpr std::string_view kStoreActive = " activemask.b32 %r9; st.global.u32 [%out], %r9;";

TEST(Divergence, LanesMeetAgainWhateverTheOrderOfTheBlocks) {
  EXPECT_THAT(result_of("setp.lt.u32 %p1, %t, 5; @%p1 bra LATE; JOIN:" + std::string(kStoreActive) +
                        "ret; LATE: add.u32 %r1, %t, 1; bra JOIN;"),
              Each(UINT32_MAX));
}

TEST(Divergence, AnEarlyReturnDoesNotKeepTheOthersApart) {
  EXPECT_THAT(result_of(R"(setp.lt.u32 %p1, %t, 2; @!%p1 bra JOIN; setp.eq.u32 %p2, %t, 0; @%p2 bra END; JOIN:)" +
                            std::string(kStoreActive) + "END: ret;",
                        "", 4),
              ElementsAre(0, 14, 14, 14));
}

TEST(Divergence, LanesThatContinueWaitForTheRestOfTheRound) {
  EXPECT_THAT(
      result_of(
          R"(mov.u32 %r1, -1; L: activemask.b32 %r2; and.b32 %r1, %r1, %r2; add.u32 %n, %n, 1; setp.gt.u32 %p1, %n, 5; @%p1 bra END;
      setp.lt.u32 %p2, %t, 9; @%p2 bra L; add.u32 %r3, %r3, 1; bra L; END: st.global.u32 [%out], %r1;)"),
      Each(UINT32_MAX));
}

TEST(Divergence, LanesWaitForOthersThatAreInACallOrARequest) {
  EXPECT_THAT(result_of("setp.lt.u32 %p1, %t, 8; @%p1 call (%r1), sum, (%t); @%p1 bar.warp.sync 0xFF;" +
                            std::string(kStoreActive),
                        kSum),
              Each(UINT32_MAX));
}

TEST(Divergence, AJumpTableSendsEachLaneItsOwnWay) {
  const char* body =
      R"(T: .branchtargets A, B; brx.idx %t, T; B: st.global.u32 [%out], 20; ret; A: st.global.u32 [%out], 10;)";
  EXPECT_THAT(result_of(body, "", 2), ElementsAre(10, 20));
  EXPECT_EQ(fault_of(body).kind, Kind::kTrap);
}

TEST(Divergence, EveryLaneGetsALockThatTheOthersSpinOn) {
  Rig rig(test_kernel(R"(L: atom.shared.cas.b32 %r1, [lock], 0, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra L;
      ld.global.u32 %r2, [%base]; add.u32 %r2, %r2, 1; st.global.u32 [%base], %r2; st.volatile.shared.u32 [lock], 0;)",
                      ".shared .u32 lock;"),
          {.threads = 96});
  ASSERT_TRUE(rig.run());
  EXPECT_EQ(rig.word(0), 96);
}

TEST(Divergence, EvenASpinOnAPlainLoadGivesWay) {
  EXPECT_THAT(
      result_of(
          R"(setp.eq.u32 %p1, %t, 1; @%p1 bra SET; L: ld.global.u32 %r1, [%base+4]; setp.eq.u32 %p2, %r1, 0; @%p2 bra L;
      SET: st.global.u32 [%out], 3;)",
          "", 2),
      Each(3));
}

TEST(Divergence, AShuffleJoinsLanesAtDifferentInstructions) {
  EXPECT_THAT(result_of(R"(setp.eq.u32 %p1, %t, 0; mov.u32 %r1, 10; mov.u32 %r2, 20; @%p1 bra OTHER;
      shfl.sync.idx.b32 %r1, %r1, 0, 31, 3; st.global.u32 [%out], %r1; ret;
      OTHER: shfl.sync.idx.b32 %r2, %r2, 1, 31, 3; st.global.u32 [%out], %r2;)",
                        "", 2),
              ElementsAre(10, 20));
}

TEST(Registers, DeadValuesGiveUpTheirSlots) {
  std::string body = ".reg .b32 %v<1001>; mov.u32 %v0, 0;";
  for (int i = 0; i < 1000; ++i) body += "add.u32 %v" + std::to_string(i + 1) + ", %v" + std::to_string(i) + ", 2;";
  Rig rig(test_kernel(body + "st.global.u32 [%out], %v1000;"));
  ASSERT_TRUE(rig.run());
  EXPECT_EQ(rig.word(31), 2000);
  EXPECT_LT(rig.program.register_slots(), 16);
}

TEST(Registers, AScoreboardSeesWhichSlotAnInstructionWaitsFor) {
  Rig rig(test_kernel("ld.global.u32 %r1, [%out]; setp.eq.u32 %p1, %r1, 0; @%p1 st.global.u32 [%out], 1;"));
  const Warp& warp = rig.blocks[0].warps[0];
  while (warp.next().type != InstructionClass::kGlobalLoad) rig.run(1);
  for (int dependent = 0; dependent < 2; ++dependent) {
    const std::uint16_t written = warp.next().writes[0];
    rig.run(1);
    EXPECT_EQ(warp.next().reads[0], written);
  }
}

}  // namespace
}  // namespace cbar
