// Which loops are proved to be polling, and which are not.
#include <gmock/gmock.h>

#include "verif/harness/ptx/rig.h"

namespace cbar {
namespace {

using testing::SizeIs;

// Leaves %p1 true while the buffer's first word is zero.
const std::string kPoll = " ld.volatile.global.u32 %r1, [%base]; setp.eq.u32 %p1, %r1, 0; ";

// Asks as the harness does: twice, some rounds apart.
std::optional<PollingProof> prove(Rig& rig) {
  Rig::Block& block = rig.blocks[0];
  rig.run(300);
  block.warps[0].prove_polling(block.environment, block.warps[0].live_lanes());
  rig.run(300);
  EXPECT_FALSE(rig.fault || block.warps[0].finished());
  return block.warps[0].prove_polling(block.environment, block.warps[0].live_lanes());
}

std::optional<PollingProof> prove(const std::string& body, std::string_view declarations = "") {
  Rig rig(test_kernel("mov.u32 %r2, 0; mov.u64 %rd1, %globaltimer;" + body, declarations));
  return prove(rig);
}

PollingProof proof_of(const std::string& body, std::string_view declarations = "") {
  const std::optional<PollingProof> proof = prove(body, declarations);
  EXPECT_TRUE(proof) << body;
  return proof.value_or(PollingProof{});
}

TEST(Polling, AFlagSpinIsProvedUntilTheFlagIsSet) {
  Rig rig(test_kernel("L:" + kPoll + "@%p1 bra L;"));
  const PollingProof proof = prove(rig).value_or(PollingProof{});
  ASSERT_THAT(proof.polled, SizeIs(1));
  EXPECT_EQ(proof.polled[0].address, rig.buffer.address);
  EXPECT_FALSE(!proof.changed.empty() || proof.synchronizes);
  rig.set_word(0, 1);
  EXPECT_FALSE(rig.blocks[0].warps[0].prove_polling(rig.blocks[0].environment, UINT32_MAX));
}

TEST(Polling, ALockThatIsHeldIsProvedAndLeftAsItWas) {
  const PollingProof proof =
      proof_of("st.shared.u32 [lock], 1; L: atom.shared.exch.b32 %r1, [lock], 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra L;",
               ".shared .u32 lock;");
  ASSERT_THAT(proof.polled, SizeIs(1));
  EXPECT_EQ(proof.polled[0].kind, PolledObject::Kind::kShared);
  EXPECT_TRUE(proof.changed.empty());
}

TEST(Polling, BackOffWithACounterAndATimerIsProved) {
  const PollingProof proof = proof_of(R"(L: mbarrier.try_wait.parity.shared.b64 %p1, [b], 0; @%p1 bra DONE;
      add.u32 %r2, %r2, 1; setp.lt.u32 %p2, %r2, 1000; @%p2 bra L;
      mov.u64 %rd2, %globaltimer; sub.u64 %rd2, %rd2, %rd1; setp.lt.u64 %p3, %rd2, 4000; @%p3 bra L; nanosleep.u32 100; bra L; DONE:)",
                                      ".shared .b64 b;");
  ASSERT_THAT(proof.polled, SizeIs(1));
  EXPECT_EQ(proof.polled[0].kind, PolledObject::Kind::kMbarrier);
}

TEST(Polling, ARetryLimitOrATimeOutIsNoPolling) {
  EXPECT_FALSE(prove("L:" + kPoll + "add.u32 %r2, %r2, 1; setp.lt.and.u32 %p1, %r2, 2000000000, %p1; @%p1 bra L;"));
  EXPECT_FALSE(prove("L:" + kPoll + "mov.u64 %rd2, %clock64; setp.lt.and.u64 %p1, %rd2, 1 << 50, %p1; @%p1 bra L;"));
}

TEST(Polling, ALimitThatIsKeptInMemoryIsSeen) {
  for (const std::string place : {".local .u32 count;", ".shared .u32 count;"}) {
    const std::string start = place + "L:";
    EXPECT_FALSE(prove(start + kPoll +
                       "ld.u32 %r2, [count]; add.u32 %r3, %r2, 1; st.u32 [count], %r3;"
                       "setp.lt.and.u32 %p1, %r2, 2000000000, %p1; mov.u32 %r2, 0; mov.u32 %r3, 0; @%p1 bra L;"))
        << place;
  }
}

TEST(Polling, ALoopThatCountsItsPollsInMemorySaysSo) {
  Rig rig(test_kernel("L: red.global.add.u32 [%base+4], 1;" + kPoll + "@%p1 bra L;"));
  rig.run(100);
  const std::uint32_t polls = rig.word(1);
  EXPECT_TRUE(rig.blocks[0]
                  .warps[0]
                  .prove_polling(rig.blocks[0].environment, UINT32_MAX)
                  .value_or(PollingProof{})
                  .changed.size() == sizeof(std::uint32_t));
  EXPECT_EQ(rig.word(1), polls);
}

TEST(Polling, APollInsideACallIsProved) {
  EXPECT_THAT(proof_of("L: add.u32 %r2, %r2, 1; call (%r1), peek, (%base); setp.eq.u32 %p1, %r1, 0; @%p1 bra L;",
                       ".func (.reg .u32 v) peek(.reg .u64 p) { ld.volatile.u32 v, [p]; }")
                  .polled,
              SizeIs(1));
}

TEST(Polling, ALoopWithABarrierOrAVoteIsProved) {
  EXPECT_TRUE(proof_of("L: bar.sync 0;" + kPoll + "@%p1 bra L;").synchronizes);
  EXPECT_FALSE(proof_of("L:" + kPoll + "vote.sync.all.pred %p1, %p1, -1; @%p1 bra L;").synchronizes);
}

TEST(Polling, AVoteWithANewOperandHasNoKnownResult) {
  EXPECT_FALSE(
      prove("setp.eq.u32 %p1, %r2, 0; mov.u32 %r3, 50; L: vote.sync.any.pred %p2, %p1, -1; @!%p2 exit;"
            "setp.eq.u32 %p1, %r3, 50; mov.u32 %r2, 0; D: add.u32 %r2, %r2, 1; setp.lt.u32 %p3, %r2, %r3;"
            "@%p3 bra D; mov.u32 %r3, 100000; bra L;"));
}

TEST(Polling, AScanOfManyFlagsIsProved) {
  EXPECT_THAT(proof_of(R"(OUTER: add.u32 %r2, %r2, 1; mov.u32 %r3, 0; INNER: mad.wide.u32 %rd2, %r3, 4, %base;
      ld.volatile.global.u32 %r1, [%rd2]; setp.ne.u32 %p1, %r1, 0; @%p1 exit;
      add.u32 %r3, %r3, 1; setp.lt.u32 %p2, %r3, 8; @%p2 bra INNER; bra OUTER;)")
                  .polled,
              SizeIs(8));
}

TEST(Polling, ADelayBeforeABarrierIsNoPollingEvenIfPollingFollows) {
  EXPECT_FALSE(prove("D: add.u32 %r2, %r2, 1; setp.lt.u32 %p2, %r2, 2000000000; @%p2 bra D; bar.sync 0; L:" + kPoll +
                     "@%p1 bra L;"));
}

TEST(Polling, OnlyTheCudaLibrarysAssertionsAreTakenToHold) {
  for (const std::string name : {"_ZN4cuda5sleepEv", "_Z5sleepv"}) {
    const std::string functions =
        ".extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d, .param .b64 e); "
        ".func " +
        name + "() { .reg .pred p; setp.lt.u32 p, %clock, 1 << 30; @p ret; call __assertfail, (0, 0, 0, 0, 0); }";
    const std::string call = "L: call " + name + ";";
    EXPECT_EQ(prove(call + kPoll + "@%p1 bra L;", functions).has_value(), name.starts_with("_ZN4cuda"));
  }
}

TEST(Polling, ALoopThatNothingCanEndPollsNothing) {
  EXPECT_THAT(proof_of("L: add.u32 %r2, %r2, 1; bra L;").polled, SizeIs(0));
}

}  // namespace
}  // namespace cbar
