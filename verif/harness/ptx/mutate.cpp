#include "verif/harness/ptx/mutate.h"

#include <array>
#include <cctype>
#include <string_view>

#include "verif/harness/ptx/rig.h"

namespace cbar {
namespace {

constexpr std::string_view kDeclarations = R"(
.shared .align 16 .b64 s[16]; .extern .shared .b8 dynamic[]; .const .u16 c[2][2] = {{1}, {2, 3}};
.global .b8 text[] = {37, 42, 100, 37, 115, 0};
.func (.param .b32 r) f(.param .align 8 .b8 a[16]) {
  .reg .b32 x; .reg .pred p; .local .b8 l[8]; ld.param.b32 x, [a]; setp.eq.u32 p, x, 0; @p bra E;
  { .param .b8 q[16]; .param .b32 w; shr.u32 x, x, 1; st.param.b32 [q], x; call (w), f, (q); } E: st.param.b32 [r], x; }
.global .u64 pointers[2] = {f, generic(c) + 2};
.extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);
.extern .func (.param .b64 r) malloc(.param .b64 n); .extern .func free(.param .b64 p);
.extern .func (.param .b32 r) cbar_cluster_test();)";

constexpr auto kStatements = std::to_array<std::string_view>({
    "add.cc.u32 %r1, %t, %r2; madc.hi.s32 %r2, %r1, %n, -1;",
    "div.s64 %rd2, %rd1, %rd3; rem.s32 %r3, %r1, %r2; mul.wide.s16 %r1, %h1, 0x8000;",
    "bfe.s64 %rd1, %out, %t, %r1; bfi.b32 %r1, %t, %r2, %r3, 9; fns.b32 %r2, %r1, %t, -2;",
    "shr.s16 %h1, %h2, %t; shf.l.clamp.b32 %r1, %t, %r1, %r2; lop3.or.b32 %r2|%p2, %t, %r1, 5, 0x96, %p1;",
    "vadd4.s32.u32.s32.sat %r1.b20, %t.b5140, %r2, %r3; vmad.s32.s32.u32.shr7 %r2, -%r1.h1, %t, %r3;",
    "vshl.s32.s32.u32.clamp.sat %r1.h1, %r2.b3, %t, %r1; dp2a.hi.s32.u32 %r1, %t, %r2, %r3;",
    "cvt.rn.f32.s32 %f1, %t; mul.f32 %f2, %f1, 0f7F000000; sub.f32 %f3, 1.5, %f2; cvt.rzi.u8.f32 %r1, %f3;",
    "ex2.approx.f32 %f4, %f1; sin.approx.f32 %f1, %f4; div.full.f32 %f1, %f4, %f1; tanh.approx.f16x2 %r1, %r2;",
    "cvt.f64.f32 %fd1, %f1; rsqrt.approx.f64 %fd2, %fd1; fma.rm.f64 %fd1, %fd2, %fd1, %fd2;",
    "cvt.rn.satfinite.e4m3x2.f32 %h1, %f1, %f2; cvt.pack.sat.s4.s32.b32 %r1, %t, %r1, %r2;",
    "setp.lt.xor.u32 %p1|%p2, %t, 7, !%p1; selp.b64 %rd1, %out, %base, %p1; set.gtu.f16x2.f16x2 %r1, %t, %r1;",
    "mov.b64 {%h0, %h1, _, %h3}, %out; { .reg .b128 w; .reg .v2 .u32 v; mov.b128 w, {%rd1, 1}; mov.u32 v.y, %tid.y; }",
    "ld.global.v2.s8 {%rd1, %r2}, [%out + 2]; st.v4.u32 [%base], {%t, 1, %r1, %r2}; ld.const.u16 %h1, [c + 6];",
    "atom.shared.cas.b64 %rd1, [s + 8], 0, %out; red.global.add.noftz.v2.f16 [%out], {%h1, %h2};",
    "cvta.shared.u64 %rd4, dynamic; mapa.u64 %rd4, %rd4, 1; isspacep.shared %p3, %rd4; st.u8 [%rd4 + 63], %t;",
    "{ .local .b32 l[4]; cvta.local.u64 %rd5, l; st.u32 [%rd5], %t; alloca.u32 %r4, %t, 16; stacksave.u32 %r4; }",
    "{ .param .b8 a[16]; .param .b32 r; st.param.b32 [a], %t; ld.u64 %rd6, [pointers]; call (r), %rd6, (a), any; }",
    "call (%r1), vprintf, (text, %base); call (%r2), cbar_cluster_test;",
    "call (%rd7), malloc, (%t); call free, (%rd7);",
    "@%p1 bra A; nanosleep.u32 %t;",
    "@!%p2 bra B; activemask.b32 %r1;",
    "{ T: .branchtargets A, B; and.b32 %r5, %t, 1; brx.idx %r5, T; }",
    "{ L: ld.volatile.shared.u32 %r6, [s]; setp.lt.u32 %p4, %r6, %t; @%p4 bra L; }",
    "@%p1 exit; bar.sync 0; barrier.red.popc.u32 %r1, %t, 64, %p1;",
    "shfl.sync.up.b32 %r1|%p1, %t, %r2, %r3, -1; match.all.sync.b64 %r2|%p2, %out, -1;",
    "redux.sync.min.s32 %r1, %t, -1; elect.sync _|%p1, -1; vote.sync.ballot.b32 %r2, !%p1, -1;",
    "mbarrier.arrive.expect_tx.shared.b64 %rd1, [s], %t; mbarrier.try_wait.parity.shared.b64 %p1, [s], %t, 9;",
    "cp.async.ca.shared.global [s], [%out], 4, %p1; cp.async.mbarrier.arrive.noinc.shared.b64 [s]; cp.async.wait_all;",
    "cp.reduce.async.bulk.global.shared::cta.bulk_group.max.s64 [%base], [s], 32; fence.sc.gpu;",
    "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [s], [%base], 16, [s], 3;",
    "st.async.shared::cluster.mbarrier::complete_tx::bytes.v2.b64 [s], {%out, 1}, [s + 16];",
});

constexpr auto kWords = std::to_array<std::string_view>({
    "0",
    "1",
    "-1",
    "32",
    "255",
    "0x80000000",
    "0x7FFFFFFFFFFFFFFF",
    "0x8000000000000000",
    "1e38",
    "0fFFC00000",
    "_",
    "u8",
    "s16",
    "u32",
    "s32",
    "b64",
    "s64",
    "b128",
    "f16",
    "bf16x2",
    "f32",
    "f64",
    "pred",
    "v2",
    "v4",
    "v8",
    "local",
    "param",
    "const",
    "reg",
});

bool in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '%' || c == '_'; }

// The word around a random place, or the one character there.
std::pair<std::size_t, std::size_t> random_word(const std::string& text, std::size_t from, std::mt19937& random) {
  std::size_t begin = from + random() % (text.size() - from);
  std::size_t end = begin + 1;
  while (in_word(text[end - 1]) && end < text.size() && in_word(text[end])) ++end;
  while (in_word(text[begin]) && begin > 0 && in_word(text[begin - 1])) --begin;
  return {begin, end - begin};
}

}  // namespace

std::string random_ptx(std::mt19937& random) {
  std::string body;
  for (const std::string_view label : {"A:", "B:", ""}) {
    for (unsigned count = random() % 3; count > 0; --count)
      (body += kStatements[random() % kStatements.size()]) += '\n';
    body += label;
  }
  return test_kernel(body, kDeclarations);
}

std::string mutate_ptx(std::string text, std::mt19937& random) {
  for (unsigned count = 1 + random() % 2; count > 0 && !text.empty(); --count) {
    // Mostly in the kernel's body, which comes last.
    const std::size_t from = random() % 4 == 0 ? 0 : text.size() - std::min<std::size_t>(text.size(), 300);
    const auto [begin, length] = random_word(text, from, random);
    const auto [other, other_length] = random_word(text, from, random);
    const unsigned how = random() % 8;
    text.replace(begin, how == 0 ? 0 : length,
                 how == 1  ? ""
                 : how < 5 ? text.substr(other, other_length)
                           : std::string(kWords[random() % kWords.size()]));
  }
  return text;
}

}  // namespace cbar
