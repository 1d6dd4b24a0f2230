// ldmatrix, stmatrix and movmatrix against the ISA's words, and what matrix instructions refuse.
#include <gmock/gmock.h>

#include "verif/harness/ptx/rig.h"

namespace cbar {
namespace {

using testing::HasSubstr;

// Element i of the tile is i. %r1 is the address of row 31 - t, and %r2 that of the thread's own word.
constexpr std::string_view kTile = ".shared .align 16 .b16 tile[256];";
const std::string kFill =
    "mov.u32 %r0, tile; mad.lo.u32 %r2, %t, 4, %r0; mad.lo.u32 %r1, %t, -16, %r0; add.u32 %r1, %r1, 496;"
    "mad.lo.u32 %r3, %t, 0x20002, 0x10000; st.shared.u32 [%r2], %r3; add.u32 %r3, %r3, 0x400040;"
    "st.shared.u32 [%r2+128], %r3; add.u32 %r3, %r3, 0x400040; st.shared.u32 [%r2+256], %r3;"
    "add.u32 %r3, %r3, 0x400040; st.shared.u32 [%r2+384], %r3; bar.warp.sync -1;";

std::vector<std::uint32_t> result_of(const std::string& body) {
  Rig rig(test_kernel(kFill + body, kTile));
  EXPECT_TRUE(rig.run()) << rig.fault.value_or(ExecutionFault{.message = "it hangs"}).message;
  return rig.words(32);
}

std::string fault_of(const std::string& body, std::uint32_t threads = 32) {
  Rig rig(test_kernel(kFill + body, kTile), {.threads = threads});
  rig.run();
  return rig.fault.value_or(ExecutionFault{.message = "no fault"}).message;
}

template <class Word>
std::vector<std::uint32_t> each_lane(Word word) {
  std::vector<std::uint32_t> words(32);
  for (std::uint32_t lane = 0; lane < words.size(); ++lane) words[lane] = word(lane);
  return words;
}

std::uint32_t pair(std::uint32_t low, std::uint32_t high) { return low | high << 16; }

TEST(Matrix, FourLanesLoadEachRowThatEightLanesNameForAMatrix) {
  EXPECT_EQ(result_of("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r4, %r5, %r1, %r7}, [%r1]; st.u32 [%out], %r1;"),
            each_lane([](std::uint32_t lane) {
              const std::uint32_t first = (31 - 16 - lane / 4) * 8 + lane % 4 * 2;
              return pair(first, first + 1);
            }));
}

TEST(Matrix, ATransposedLoadIsAPlainLoadAndAMove) {
  const auto columns = each_lane([](std::uint32_t lane) {
    const std::uint32_t first = (31 - lane % 4 * 2) * 8 + lane / 4;
    return pair(first, first - 8);
  });
  EXPECT_EQ(result_of("ldmatrix.sync.aligned.m8n8.x1.trans.shared::cta.b16 {%r4}, [%r1]; st.u32 [%out], %r4;"),
            columns);
  EXPECT_EQ(result_of("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r4}, [%r1];"
                      "movmatrix.sync.aligned.m8n8.trans.b16 %r4, %r4; st.u32 [%out], %r4;"),
            columns);
}

TEST(Matrix, FourLanesStoreEachRow) {
  EXPECT_EQ(result_of("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%r1], {%r3, %t}; bar.warp.sync -1;"
                      "ld.shared.u32 %r4, [%r2+256]; st.u32 [%out], %r4;"),
            each_lane([](std::uint32_t word) { return (7 - word / 4) * 4 + word % 4; }));
}

TEST(Matrix, ATransposedStoreThroughAGenericAddressUndoesATransposedLoad) {
  EXPECT_EQ(result_of("cvt.u64.u32 %rd1, %r1; cvta.shared.u64 %rd1, %rd1;"
                      "ldmatrix.sync.aligned.m8n8.x4.trans.b16 {%r4, %r5, %r6, %r7}, [%rd1];"
                      "stmatrix.sync.aligned.m8n8.x4.trans.b16 [%rd1], {%r7, %r6, %r5, %r4}; bar.warp.sync -1;"
                      "ld.shared.u32 %r4, [%r2]; st.u32 [%out], %r4;"),
            each_lane([](std::uint32_t word) { return pair(192 + 2 * word, 193 + 2 * word); }));
}

TEST(Matrix, LanesThatHaveComeApartMeetAtTheInstruction) {
  // Lane 0 spins, so the others run ahead of it.
  EXPECT_EQ(result_of("setp.ne.u32 %p1, %t, 0; @%p1 bra LOAD; SPIN: ld.volatile.u32 %r8, [%out]; add.u32 %r9, %r9, 1;"
                      "setp.lt.u32 %p2, %r9, 500; @%p2 bra SPIN;"
                      "LOAD: ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r4}, [%r1]; st.u32 [%out], %r4;")[0],
            pair(248, 249));
}

TEST(Matrix, BadRowsAndMissingThreadsAreFaults) {
  const std::string store = "stmatrix.sync.aligned.m8n8.x1.shared.b16 ";
  EXPECT_THAT(fault_of(store + "[%r1-8], {%t};"), HasSubstr("misaligned"));
  EXPECT_THAT(fault_of(store + "[%r1+16], {%t};"), HasSubstr("outside the block's"));
  EXPECT_THAT(fault_of("stmatrix.sync.aligned.m8n8.x1.b16 [%base], {%t};"), HasSubstr("not in shared memory"));
  EXPECT_THAT(fault_of(store + "[%r1], {%t};", 31), HasSubstr("all 32 lanes"));
  EXPECT_THAT(fault_of("wgmma.fence.sync.aligned;"), HasSubstr("128 threads"));
}

TEST(Matrix, FormsThatTheAssemblerRejectsAreRefused) {
  for (const char* form : {
           "stmatrix.sync.m8n8.x1.shared.b16 [%r1], {%r2};",
           "stmatrix.sync.aligned.m8n8.x2.shared.b16 [%r1], {%r2};",
           "stmatrix.sync.aligned.m8n8.x1.global.b16 [%rd1], {%r2};",
           "ldmatrix.sync.aligned.m8n8.x1.x2.shared.b16 {%r2}, [%r1];",
           "movmatrix.sync.aligned.m8n8.b16 %r1, %r2;",
           "mma.sync.aligned.m8n8k16.col.row.s32.s8.s8.s32 {%r1, %r2}, {%r3}, {%r4}, {%r1, %r2};",
           "mma.sync.aligned.m8n8k16.row.col.s32.s8.s4.s32 {%r1, %r2}, {%r3}, {%r4}, {%r1, %r2};",
           "wmma.load.a.sync.aligned.col.m8n8k32.s4 {%r1}, [%rd1];",
           "wgmma.mma_async.sync.aligned.m64n8k8.f16.f16.f16 {%r1, %r2}, %rd1, %rd2, 1, 1, 1, 0, 0;",
           "wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r1, %r2}, %rd1, %rd2, 1, 2, 1, 0, 0;",
           "wgmma.wait_group.sync.aligned %r1;",
           "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%rd1, {%r1}], [%r2];",
           "cp.async.bulk.tensor.1d.global.shared::cta.mbarrier::complete_tx::bytes [%rd1, {%r1}], [%r2];",
           "tensormap.replace.tile.box_dim.global.b1024.b32 [%rd1], 5, %r1;",
       }) {
    EXPECT_THROW(Rig{test_kernel(form)}, PtxError) << form;
  }
}

}  // namespace
}  // namespace cbar
