// Sweeps the arithmetic instructions over edge and random operands. Launch 16 blocks of 256 threads: each thread has one
// pair of operands. Word i of the buffer is a checksum of the kernel's i-th instruction over all threads. With n = 1 the
// buffer instead gets every result, as 64 bits at index i * 4096 + thread, to show which operands differ.
#include "sweep.cuh"

#define INT_TYPES(F, op) F##_H(op ".u16") F##_H(op ".s16") F##_R(op ".u32") F##_R(op ".s32") F##_L(op ".u64") F##_L(op ".s64")
#define BIT_TYPES(F, op) F##_H(op ".b16") F##_R(op ".b32") F##_L(op ".b64")
#define SIGNS(F, op) F(op ".u32") F(op ".s32")
#define ROUNDINGS(F, op, rest) F(op ".rn" rest) F(op ".rz" rest) F(op ".rm" rest) F(op ".rp" rest)
#define INTEGRAL(F, op, rest) F(op ".rni" rest) F(op ".rzi" rest) F(op ".rmi" rest) F(op ".rpi" rest)

KERNEL(isa_integer) {
  SWEEP(0, 0);
  INT_TYPES(TWO, "add") INT_TYPES(TWO, "sub") INT_TYPES(TWO, "mul.lo") INT_TYPES(TWO, "mul.hi")
  INT_TYPES(THREE, "mad.lo") INT_TYPES(THREE, "mad.hi") INT_TYPES(TWO, "min") INT_TYPES(TWO, "max")
  INT_TYPES(THREE, "sad") INT_TYPES(TWO, "div") INT_TYPES(TWO, "rem")
  TWO_R("add.sat.s32") TWO_R("sub.sat.s32") THREE_R("mad.hi.sat.s32") THREE_R("mad24.hi.sat.s32")
  SIGNS(TWO_R, "mul24.lo") SIGNS(TWO_R, "mul24.hi") SIGNS(THREE_R, "mad24.lo") SIGNS(THREE_R, "mad24.hi")
  TWO_R("add.u16x2") TWO_R("add.s16x2") TWO_R("min.u16x2") TWO_R("max.s16x2") TWO_R("min.relu.s16x2") TWO_R("max.relu.s32")
  ONE_H("neg.s16") ONE_R("neg.s32") ONE_L("neg.s64") ONE_H("abs.s16") ONE_R("abs.s32") ONE_L("abs.s64")
  OP(r, "mul.wide.s16 %0, %1, %2;", H(a), H(b)) OP(r, "mad.wide.u16 %0, %1, %2, %3;", H(a), H(b), R(c))
  OP(l, "mul.wide.u32 %0, %1, %2;", R(a), R(b)) OP(l, "mad.wide.s32 %0, %1, %2, %3;", R(a), R(b), L(c))
  SIGNS(THREE_R, "dp4a.u32") SIGNS(THREE_R, "dp4a.s32") SIGNS(THREE_R, "dp2a.lo.s32") SIGNS(THREE_R, "dp2a.hi.u32")
#define CHAIN(first, second, third)                                                                         \
  OP(r, "{ .reg .b32 x, y; " first " x, %1, %2; " second " y, %2, %3; " third " %0, x, y; }", R(a), R(b), R(c))
  CHAIN("add.cc.u32", "addc.cc.u32", "addc.u32") CHAIN("sub.cc.u32", "subc.cc.u32", "subc.u32")
  OP(l, "{ .reg .b64 x, y; add.cc.u64 x, %1, %2; addc.cc.u64 y, %2, %3; addc.u64 %0, x, y; }", L(a), L(b), L(c))
  OP(l, "{ .reg .b64 x, y; sub.cc.s64 x, %1, %2; subc.cc.s64 y, %2, %3; subc.s64 %0, x, y; }", L(a), L(b), L(c))
  OP(r, "{ .reg .b32 x, y; mad.lo.cc.u32 x, %1, %2, %3; madc.hi.cc.u32 y, %1, %2, %3; addc.u32 %0, x, y; }", R(a), R(b), R(c))
  OP(r, "{ .reg .b32 x; mad.hi.cc.s32 x, %1, %2, %3; madc.lo.s32 %0, x, %2, %3; }", R(a), R(b), R(c))
  OP(l, "{ .reg .b64 x; mad.lo.cc.u64 x, %1, %2, %3; madc.hi.u64 %0, %1, %2, x; }", L(a), L(b), L(c))
  s.report(out, n);
}

KERNEL(isa_bits) {
  SWEEP(0, 0);
  BIT_TYPES(TWO, "and") BIT_TYPES(TWO, "or") BIT_TYPES(TWO, "xor") BIT_TYPES(ONE, "not") BIT_TYPES(ONE, "cnot")
#define SHIFT_H(op) OP(h, op " %0, %1, %2;", H(a), R(b))
#define SHIFT_L(op) OP(l, op " %0, %1, %2;", L(a), R(b))
#define SHIFT_R TWO_R
  BIT_TYPES(SHIFT, "shl") INT_TYPES(SHIFT, "shr")
  OP(r, "shr.s32 %0, %1, 7;", R(a)) OP(l, "shl.b64 %0, %1, 33;", L(a)) OP(h, "shr.s16 %0, %1, 3;", H(a))
  THREE_R("shf.l.wrap.b32") THREE_R("shf.r.wrap.b32") THREE_R("shf.l.clamp.b32") THREE_R("shf.r.clamp.b32")
#define COUNT_L(op) OP(r, op " %0, %1;", L(a))
  ONE_R("popc.b32") COUNT_L("popc.b64") ONE_R("clz.b32") COUNT_L("clz.b64") ONE_R("brev.b32") ONE_L("brev.b64")
  SIGNS(ONE_R, "bfind") SIGNS(ONE_R, "bfind.shiftamt") COUNT_L("bfind.s64") COUNT_L("bfind.shiftamt.u64")
  OP(r, "fns.b32 %0, %1, %2, %3;", R(a), R(b & 31), R(c % 9 - 4))
  SIGNS(THREE_R, "bfe") OP(l, "bfe.u64 %0, %1, %2, %3;", L(a), R(b & 255), R(c & 255))
  OP(l, "bfe.s64 %0, %1, %2, %3;", L(a), R(b & 255), R(c & 255))
  OP(r, "bfi.b32 %0, %1, %2, %3, %4;", R(a), R(a * 77 + 5), R(b), R(c))
  OP(l, "bfi.b64 %0, %1, %2, %3, %4;", L(a), L(a * 77 + 5), R(b & 255), R(c & 255))
  SIGNS(TWO_R, "szext.wrap") SIGNS(TWO_R, "szext.clamp") TWO_R("bmsk.wrap.b32") TWO_R("bmsk.clamp.b32")
  THREE_R("prmt.b32") THREE_R("prmt.b32.f4e") THREE_R("prmt.b32.b4e") THREE_R("prmt.b32.rc8") THREE_R("prmt.b32.ecl")
  THREE_R("prmt.b32.ecr") THREE_R("prmt.b32.rc16")
  OP(r, "lop3.b32 %0, %1, %2, %3, 0xCA;", R(a), R(b), R(c)) OP(r, "lop3.b32 %0, %1, %2, %3, 0x1E;", R(a), R(b), R(c))
  OP(r, "{ .reg .pred p, q; setp.lt.s32 q, %3, 0; lop3.and.b32 %0|p, %1, %2, %3, 0x80, q; @p not.b32 %0, %0; }", R(a), R(b), R(c))
  OP(l, "{ .reg .b16 w, x, y, z; mov.b64 {w, x, y, z}, %1; mov.b64 %0, {z, w, y, x}; }", L(a))
  OP(r, "{ .reg .b8 w, x, y, z; mov.b32 {w, x, y, z}, %1; mov.b32 %0, {x, z, w, y}; }", R(a))
  OP(l, "{ .reg .b128 w; mov.b128 w, {%1, %2}; mov.b128 {_, %0}, w; }", L(a), L(b))
#define TEST_H(op) OP(r, "{ .reg .pred p; " op " p, %1, %2; selp.u32 %0, 1, 0, p; }", H(a), H(b))
#define TEST_R(op) OP(r, "{ .reg .pred p; " op " p, %1, %2; selp.u32 %0, 1, 0, p; }", R(a), R(b))
#define TEST_L(op) OP(r, "{ .reg .pred p; " op " p, %1, %2; selp.u32 %0, 1, 0, p; }", L(a), L(b))
  INT_TYPES(TEST, "setp.lt") INT_TYPES(TEST, "setp.ge") BIT_TYPES(TEST, "setp.eq") SIGNS(TEST_R, "setp.le")
  SIGNS(TEST_R, "setp.gt") TEST_R("setp.ne.s32") TEST_R("setp.lo.u32") TEST_R("setp.ls.u32") TEST_L("setp.hi.u64") TEST_H("setp.hs.u16")
#define JOINED(op) \
  OP(r, "{ .reg .pred p, q; setp.lt.s32 p, %3, 0; " op " p|q, %1, %2, !p; selp.u32 %0, 1, 0, p; @q add.u32 %0, %0, 2; }", R(a), R(b), R(c))
  JOINED("setp.lt.and.s32") JOINED("setp.eq.or.s32") JOINED("setp.gt.xor.u32")
  TWO_R("set.lt.u32.s32") TWO_R("set.ge.f32.u32") THREE_R("slct.b32.s32")
  s.report(out, n);
}

KERNEL(isa_video) {
  SWEEP(0, 0);
#define VIDEO(op, d, x, y) OP(r, op " %0" d ", %1" x ", %2" y ", %3;", R(a), R(b), R(c))
#define SIMD(name) VIDEO(name "4.u32.u32.u32", "", "", "") VIDEO(name "4.s32.s32.s32.sat", "", "", "") \
  VIDEO(name "2.u32.u32.u32.sat", "", "", "") VIDEO(name "2.s32.s32.s32.add", "", "", "")
  SIMD("vadd") SIMD("vsub") SIMD("vabsdiff") SIMD("vmin") SIMD("vmax") SIMD("vavrg")
  VIDEO("vadd4.s32.u32.s32.sat", ".b20", ".b5140", ".b2637") VIDEO("vabsdiff4.u32.u32.u32.add", ".b310", "", "")
  VIDEO("vsub2.u32.s32.u32.sat", ".h1", ".h21", ".h03") VIDEO("vset4.s32.s32.lt", "", "", "") VIDEO("vset2.u32.u32.ge.add", "", "", "")
  TWO_R("vadd.s32.u32.s32.sat") TWO_R("vsub.u32.u32.u32.sat") TWO_R("vabsdiff.s32.s32.s32") TWO_R("vmin.s32.u32.s32") TWO_R("vmax.u32.s32.s32.sat")
  VIDEO("vadd.s32.s32.s32.add", "", ".b1", ".h1") VIDEO("vabsdiff.u32.u32.u32.add", "", "", "") VIDEO("vmin.s32.s32.s32.max", "", "", "")
  VIDEO("vmax.u32.u32.u32.min", "", "", "") VIDEO("vadd.u32.u32.u32", ".b0", ".h0", ".b3") VIDEO("vsub.s32.s32.s32", ".h0", ".b2", ".h1")
  TWO_R("vshl.u32.u32.u32.clamp") TWO_R("vshl.u32.u32.u32.wrap") TWO_R("vshr.s32.s32.u32.clamp") VIDEO("vshr.u32.u32.u32.wrap.add", "", "", "")
  VIDEO("vshl.u32.u32.u32.clamp.add", "", "", "") TWO_R("vset.s32.u32.le") VIDEO("vset.u32.u32.ne.add", "", ".b0", ".b1")
  VIDEO("vmad.u32.u32.u32", "", ".h0", ".h1") VIDEO("vmad.s32.s32.s32.sat", "", ".h1", ".b2") VIDEO("vmad.u32.u32.u32.po.shr7", "", ".b0", ".b1")
  OP(r, "vmad.s32.s32.s32 %0, -%1.h0, %2.h0, %3;", R(a), R(b), R(c)) OP(r, "vmad.s32.u32.u32 %0, %1.b1, %2.h0, -%3;", R(a), R(b), R(c))
  s.report(out, n);
}

#define COMPARISONS(F, rest) F("setp.eq" rest) F("setp.ne" rest) F("setp.lt" rest) F("setp.ge" rest) F("setp.equ" rest) \
  F("setp.neu" rest) F("setp.leu" rest) F("setp.gtu" rest) F("setp.num" rest) F("setp.nan" rest)
#define CLASSES(F, type) F("testp.finite" type) F("testp.infinite" type) F("testp.number" type) \
  F("testp.notanumber" type) F("testp.normal" type) F("testp.subnormal" type)

KERNEL(isa_single) {
  SWEEP(8, 23);
#define VARIANTS(F, op) ROUNDINGS(F, op, ".f32") F(op ".rn.ftz.f32") F(op ".rm.ftz.f32")
  VARIANTS(TWO_R, "add") VARIANTS(TWO_R, "sub") VARIANTS(TWO_R, "mul") VARIANTS(THREE_R, "fma") VARIANTS(TWO_R, "div")
  VARIANTS(ONE_R, "rcp") VARIANTS(ONE_R, "sqrt")
  TWO_R("add.sat.f32") TWO_R("mul.ftz.sat.f32") THREE_R("fma.rn.sat.f32") THREE_R("mad.rz.f32")
  TWO_R("min.f32") TWO_R("max.f32") TWO_R("min.ftz.f32") TWO_R("max.NaN.f32") TWO_R("min.xorsign.abs.f32") TWO_R("max.NaN.xorsign.abs.f32")
  ONE_R("neg.f32") ONE_R("abs.f32") ONE_R("neg.ftz.f32") ONE_R("abs.ftz.f32") TWO_R("copysign.f32")
  COMPARISONS(TEST_R, ".f32") TEST_R("setp.lt.ftz.f32") OP(r, "{ .reg .f32 x; set.gt.f32.f32 x, %1, %2; add.f32 %0, x, x; }", R(a), R(b)) TWO_R("set.ltu.s32.f32") THREE_R("slct.b32.f32") THREE_R("slct.ftz.b32.f32")
#define CLASS_R(op) OP(r, "{ .reg .pred p; " op " p, %1; selp.u32 %0, 1, 0, p; }", R(a))
  CLASSES(CLASS_R, ".f32")
  s.report(out, n);
}

KERNEL(isa_approximate) {
  SWEEP(8, 23);
  s.spread(8, 23);
#define BOTH(F, op) F(op ".f32") F(op ".ftz.f32")
  BOTH(ONE_R, "rcp.approx") BOTH(ONE_R, "sqrt.approx") BOTH(ONE_R, "rsqrt.approx") BOTH(ONE_R, "ex2.approx") BOTH(ONE_R, "lg2.approx")
  BOTH(TWO_R, "div.approx") BOTH(TWO_R, "div.full") BOTH(ONE_R, "sin.approx") BOTH(ONE_R, "cos.approx") ONE_R("tanh.approx.f32")
  ONE_H("ex2.approx.f16") ONE_R("ex2.approx.ftz.bf16x2") ONE_R("tanh.approx.f16x2") ONE_H("tanh.approx.bf16")
  s.spread(11, 52);
  ONE_L("rcp.approx.ftz.f64") ONE_L("rsqrt.approx.ftz.f64") ONE_L("rsqrt.approx.f64")
  s.report(out, n);
}

KERNEL(isa_double) {
  SWEEP(11, 52);
  // Which of two NaNs comes out depends on the order in which the assembler happens to put the operands.
  const auto is_nan = [](u64 bits) { return bits << 1 > 0xFFEULL << 52; };
  if (n == 0 && is_nan(s.a)) s.b = s.c = 0;
  if (n == 0 && is_nan(s.b)) s.c = 0;
  ROUNDINGS(TWO_L, "add", ".f64") ROUNDINGS(TWO_L, "sub", ".f64") ROUNDINGS(TWO_L, "mul", ".f64") ROUNDINGS(THREE_L, "fma", ".f64")
  ROUNDINGS(TWO_L, "div", ".f64") ROUNDINGS(ONE_L, "rcp", ".f64") ROUNDINGS(ONE_L, "sqrt", ".f64")
  TWO_L("min.f64") TWO_L("max.f64") ONE_L("neg.f64") ONE_L("abs.f64") TWO_L("copysign.f64") COMPARISONS(TEST_L, ".f64")
#define CLASS_L(op) OP(r, "{ .reg .pred p; " op " p, %1; selp.u32 %0, 1, 0, p; }", L(a))
  CLASSES(CLASS_L, ".f64")
  s.report(out, n);
}

#define PAIR_TEST(op) OP(r, "{ .reg .pred p, q; " op " p|q, %1, %2; selp.u32 %0, 1, 0, p; @q add.u32 %0, %0, 2; }", R(a), R(b))
#define HALVES(t) TWO_H("add.rn" t) TWO_R("sub.rn" t "x2") TWO_R("mul.rn" t "x2") THREE_H("fma.rn" t) THREE_R("fma.rn.relu" t "x2") \
  TWO_H("min" t) TWO_R("max.NaN" t "x2") TWO_R("max.xorsign.abs" t "x2") ONE_H("neg" t) ONE_R("abs" t "x2") TEST_H("setp.lt" t)      \
  PAIR_TEST("setp.geu" t "x2") TWO_R("set.le" t "x2" t "x2") TWO_R("set.ne.u32" t "x2") OP(h, "set.gt.u16" t " %0, %1, %2;", H(a), H(b))

KERNEL(isa_half) {
  SWEEP(5, 10);
  HALVES(".f16") TWO_R("add.rn.ftz.f16x2") TWO_R("mul.rn.sat.f16x2") THREE_R("fma.rn.ftz.f16x2") THREE_H("fma.rn.sat.f16")
  TWO_R("min.ftz.f16x2") ONE_H("neg.ftz.f16") TEST_H("setp.eq.ftz.f16") TWO_H("set.lt.f16.f16")
  s.choose(8, 7);
  HALVES(".bf16")
  s.report(out, n);
}

#define H_H(op) ONE_H(op)
#define H_R(op) OP(h, op " %0, %1;", R(a))
#define H_L(op) OP(h, op " %0, %1;", L(a))
#define R_H(op) OP(r, op " %0, %1;", H(a))
#define R_L(op) OP(r, op " %0, %1;", L(a))
#define L_H(op) OP(l, op " %0, %1;", H(a))
#define L_R(op) OP(l, op " %0, %1;", R(a))

KERNEL(isa_convert) {
  SWEEP(0, 0);
  s.spread(0, 0);
  ONE_R("cvt.s32.s8") ONE_R("cvt.u32.u8") ONE_R("cvt.s8.u32") R_H("cvt.s32.s16") R_H("cvt.u32.s16") L_R("cvt.s64.s32") L_R("cvt.u64.u32")
  L_R("cvt.u64.s32") ONE_L("cvt.s64.s32") ONE_L("cvt.s16.u64") R_L("cvt.u32.u64") H_L("cvt.u16.u64") ONE_R("cvt.sat.u8.s32") ONE_R("cvt.sat.s8.u32")
  H_R("cvt.sat.s16.s32") ONE_R("cvt.sat.u32.s32") R_L("cvt.sat.s32.s64") R_L("cvt.sat.u32.u64") ONE_L("cvt.sat.s64.u64")
  TWO_R("cvt.pack.sat.u16.s32") TWO_R("cvt.pack.sat.s16.s32") THREE_R("cvt.pack.sat.s8.s32.b32") THREE_R("cvt.pack.sat.u4.s32.b32") THREE_R("cvt.pack.sat.s2.s32.b32")
  ROUNDINGS(ONE_R, "cvt", ".f32.s32") ROUNDINGS(R_L, "cvt", ".f32.u64") ROUNDINGS(ONE_L, "cvt", ".f64.s64") ROUNDINGS(H_R, "cvt", ".f16.s32")
  ROUNDINGS(H_L, "cvt", ".bf16.u64") ONE_R("cvt.rn.f32.u32") L_R("cvt.rn.f64.u32") ONE_L("cvt.rn.f64.u64") R_H("cvt.rn.f32.s16") ONE_R("cvt.rn.sat.f32.s32")
  s.spread(8, 23);
  INTEGRAL(ONE_R, "cvt", ".s32.f32") INTEGRAL(ONE_R, "cvt", ".u32.f32") INTEGRAL(ONE_R, "cvt", ".f32.f32") L_R("cvt.rzi.s64.f32") L_R("cvt.rni.u64.f32")
  H_R("cvt.rzi.s16.f32") H_R("cvt.rni.u16.f32") ONE_R("cvt.rni.sat.u8.f32") ONE_R("cvt.rzi.s8.f32") ONE_R("cvt.rpi.ftz.s32.f32") ONE_R("cvt.rmi.ftz.f32.f32")
  ONE_R("cvt.sat.f32.f32") ONE_R("cvt.ftz.f32.f32") L_R("cvt.f64.f32") L_R("cvt.ftz.f64.f32")
  ROUNDINGS(H_R, "cvt", ".f16.f32") ROUNDINGS(H_R, "cvt", ".bf16.f32") H_R("cvt.rp.ftz.f16.f32") H_R("cvt.rn.sat.f16.f32") H_R("cvt.rn.relu.f16.f32")
  H_R("cvt.rn.satfinite.f16.f32") H_R("cvt.rz.relu.satfinite.bf16.f32") TWO_R("cvt.rn.f16x2.f32") TWO_R("cvt.rz.relu.bf16x2.f32")
  ONE_R("cvt.rna.tf32.f32") ONE_R("cvt.rn.tf32.f32") ONE_R("cvt.rz.relu.tf32.f32") ONE_R("cvt.rna.satfinite.tf32.f32")
  OP(h, "cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;", R(a), R(b)) OP(h, "cvt.rn.satfinite.relu.e5m2x2.f32 %0, %1, %2;", R(a), R(b))
  s.spread(11, 52);
  INTEGRAL(ONE_L, "cvt", ".s64.f64") INTEGRAL(ONE_L, "cvt", ".f64.f64") ROUNDINGS(R_L, "cvt", ".f32.f64") R_L("cvt.rn.ftz.f32.f64") R_L("cvt.rzi.s32.f64")
  R_L("cvt.rni.u32.f64") ONE_L("cvt.rzi.u64.f64") H_L("cvt.rzi.s16.f64") H_L("cvt.rzi.u16.f64") H_L("cvt.rn.f16.f64") H_L("cvt.rn.bf16.f64") ONE_L("cvt.sat.f64.f64")
  s.spread(5, 10);
  R_H("cvt.f32.f16") L_H("cvt.f64.f16") INTEGRAL(H_H, "cvt", ".f16.f16") R_H("cvt.rzi.s32.f16") H_H("cvt.rni.u16.f16") L_H("cvt.rmi.s64.f16")
  H_H("cvt.rn.bf16.f16") H_R("cvt.rn.satfinite.e4m3x2.f16x2") H_R("cvt.rn.satfinite.e5m2x2.f16x2") R_H("cvt.rn.f16x2.e4m3x2") R_H("cvt.rn.relu.f16x2.e5m2x2")
  s.spread(8, 7);
  R_H("cvt.f32.bf16") L_H("cvt.f64.bf16") H_H("cvt.rni.bf16.bf16") R_H("cvt.rzi.s32.bf16") L_H("cvt.rpi.u64.bf16") H_H("cvt.rn.f16.bf16")
  s.report(out, n);
}

// Each thread works on a cell of its own, first in shared and then in global memory. A result mixes old and new value.
__device__ ulonglong2 cells[kThreads];

KERNEL(isa_atomic) {
  __shared__ u64 near[256];
  SWEEP(0, 0);
  volatile u64* cell;
#define ATOMIC(kind, text, ...) *cell = s.a; OP(kind, text, "l"(cell), __VA_ARGS__) s.amend(*cell);
#define ATOM_H(op) ATOMIC(h, op " %0, [%1], %2;", H(b))
#define ATOM_R(op) ATOMIC(r, op " %0, [%1], %2;", R(b))
#define ATOM_L(op) ATOMIC(l, op " %0, [%1], %2;", L(b))
#pragma unroll 1
  for (u32 pass = 0; pass < 2; ++pass) {
    cell = pass == 0 ? &near[tid()] : &cells[gid()].x;
    s.choose(0, 0);
    ATOM_R("atom.add.u32") ATOM_L("atom.add.u64") ATOM_R("atom.inc.u32") ATOM_R("atom.dec.u32") SIGNS(ATOM_R, "atom.min") SIGNS(ATOM_R, "atom.max")
    ATOM_L("atom.min.s64") ATOM_L("atom.max.u64") ATOM_R("atom.and.b32") ATOM_L("atom.or.b64") ATOM_R("atom.xor.b32") ATOM_L("atom.exch.b64")
    ATOMIC(h, "atom.cas.b16 %0, [%1], %2, %3;", H(b), H(c)) ATOMIC(r, "atom.cas.b32 %0, [%1], %2, %3;", R(b), R(c))
    ATOMIC(l, "atom.cas.b64 %0, [%1], %2, %3;", L(b), L(c))
    ATOMIC(r, "st.u8 [%1+1], %2; ld.s16 %0, [%1];", R(b)) ATOMIC(l, "st.v2.u16 [%1+4], {%2, %2}; ld.s32 %0, [%1+4];", H(b))
    s.choose(8, 23);
    ATOM_R("atom.add.f32")
    s.choose(11, 52);
    if (n == 0 && s.a << 1 > 0xFFEULL << 52) s.b = 0;
    ATOM_L("atom.add.f64")
    s.choose(5, 10);
    ATOM_H("atom.add.noftz.f16") ATOM_R("atom.add.noftz.f16x2")
    s.choose(8, 7);
    ATOM_H("atom.add.noftz.bf16") ATOM_R("atom.add.noftz.bf16x2")
  }
  ATOMIC(l, "{ .reg .b32 x, y; atom.global.max.noftz.v2.bf16x2 {x, y}, [%1], {%2, %3}; mov.b64 %0, {x, y}; }", R(b), R(c))
  s.choose(5, 10);
  ATOMIC(r, "{ .reg .b16 x, y; atom.global.min.noftz.v2.f16 {x, y}, [%1], {%2, %3}; mov.b32 %0, {x, y}; }", H(b), H(c))
  s.choose(8, 23);
  ATOMIC(r, "red.global.add.v2.f32 [%1], {%2, %3}; mov.u32 %0, 0;", R(b), R(c))
  ATOMIC(l, "{ .reg .b128 x, y; mov.b128 x, {%2, 0}; mov.b128 y, {%3, 0}; atom.cas.b128 x, [%1], x, y; mov.b128 {%0, _}, x; }", L(b), L(c))
  s.report(out, n);
}

// Products and sums without a rounding modifier, some of which the assembler fuses.
KERNEL(isa_fused) {
  SWEEP(8, 23);
  const auto fresh = [&] {
    const u32 salt = 3 * s.count;
    s.a = s.operand(32, salt), s.b = s.operand(32, salt + 1), s.c = s.operand(32, salt + 2);
  };
#define FUSED(text) fresh(); OP(r, "{ .reg .b32 t, u, v; " text " }", R(a), R(b), R(c))
  FUSED("mul.f32 t, %1, %2; sub.f32 %0, %3, t;") FUSED("mul.f32 t, %1, %2; sub.f32 %0, t, %3;")
  FUSED("mul.f32 t, %1, %2; mul.f32 u, %2, %3; sub.f32 %0, u, t;") FUSED("mul.f32 t, %1, %2; neg.f32 u, t; add.f32 %0, u, %3;")
  FUSED("mul.f32 t, %1, %2; add.f32 u, t, %3; sub.f32 v, %1, t; xor.b32 %0, u, v;")
  FUSED("mul.f32 t, %1, %2; add.f32 u, t, %3; xor.b32 %0, u, t;") FUSED("mul.f32 t, %1, %2; add.rn.f32 %0, t, %3;")
  FUSED("mul.f32 t, %1, %2; mul.f32 u, %2, %3; sub.f32 v, t, u; add.f32 %0, t, %3; xor.b32 %0, %0, v;")
  FUSED("mul.ftz.f32 t, %1, %2; add.ftz.f32 %0, t, %3;") FUSED("div.approx.ftz.f32 t, %1, %2; add.ftz.f32 %0, t, %3;")
  FUSED("div.approx.f32 t, %1, %2; add.f32 %0, t, %3;") FUSED("div.full.ftz.f32 t, %1, %2; add.ftz.f32 %0, t, %3;")
  s.choose(5, 10);
  FUSED("mul.f16x2 t, %1, %2; add.f16x2 %0, t, %3;")
  s.choose(8, 7);
  FUSED("mul.bf16x2 t, %1, %2; sub.bf16x2 %0, t, %3;")
  s.choose(11, 52);
  fresh();
  OP(l, "{ .reg .b64 t; mul.f64 t, %1, %2; sub.f64 %0, %3, t; }", L(a), L(b), L(c))
  s.report(out, n);
}

KERNEL(isa_warp) {
  SWEEP(0, 0);
  const u32 lane = tid() % 32, half = lane < 12 ? 0xFFF : ~0xFFF;
  s.a = s.operand(32, 1);
#define SHUFFLE(mode, bounds) \
  OP(l, "{ .reg .pred p; .reg .b32 v, w; shfl.sync." mode ".b32 v|p, %1, %2, %3, -1; selp.u32 w, 1, 0, p; mov.b64 %0, {v, w}; }", R(a), R(c), "r"(bounds))
#define SHUFFLES(bounds) SHUFFLE("up", bounds) SHUFFLE("down", bounds) SHUFFLE("bfly", bounds) SHUFFLE("idx", bounds)
  SHUFFLES(u32(s.b)) SHUFFLES(0x181F)
#define VOTE(mode) OP(r, "{ .reg .pred p; setp.lt.u32 p, %1, %2; vote.sync." mode ".pred p, !p, %3; selp.u32 %0, 1, 0, p; }", R(a), R(b), "r"(half))
  VOTE("all") VOTE("any") VOTE("uni")
  s.add(__ballot_sync(half, s.a & 1)), s.add(__match_any_sync(half, u32(s.a & 3))), s.add(__match_any_sync(~0U, s.a & 1ULL << 40));
  int same;
  s.add(__match_all_sync(half, s.b, &same)), s.add(same);
#define REDUCE(op) OP(r, "redux.sync." op " %0, %1, %2;", R(a), "r"(half))
  REDUCE("add.s32") REDUCE("min.s32") REDUCE("max.u32") REDUCE("and.b32") REDUCE("or.b32") REDUCE("xor.b32")
  OP(r, "{ .reg .pred p; elect.sync %0|p, %1; @p add.u32 %0, %0, 100; }", "r"(half))
#define SPECIAL(name) OP(r, "mov.u32 %0, %%" name ";", "n"(0))
  SPECIAL("lanemask_eq") SPECIAL("lanemask_le") SPECIAL("lanemask_lt") SPECIAL("lanemask_ge") SPECIAL("lanemask_gt") SPECIAL("nwarpid")

  // Lanes meet again after a branch, after loops of different lengths, and at the end of each round of a loop.
  u32 inside = 0, rounds = 0;
  if (s.a & 2) inside = __activemask() ^ dawdle(lane, lane);
  s.add(inside), s.add(__activemask());
#pragma unroll 1
  for (u32 i = 0; i < s.a % 5; ++i) {
    rounds = mix(rounds, __activemask());
    if ((s.a >> i & 8) != 0) continue;
    rounds = dawdle(rounds, lane + i);
  }
  s.add(rounds), s.add(__activemask());
  s.report(out, n);
}

// CUDA's mathematical library, which is made of the instructions above.
KERNEL(isa_library) {
  SWEEP(8, 23);
  s.spread(8, 23);
  const float x = __uint_as_float(s.a), y = __uint_as_float(s.b);
  for (float value : {sinf(x), expf(x), logf(x), powf(x, y), tanhf(x), erff(x), atan2f(x, y), rsqrtf(x), fmodf(x, y), cbrtf(x), hypotf(x, y),
                      __expf(x), __logf(x), __fdividef(x, y), 1 / (1 + expf(-x))}) {
    s.add(value == value ? __float_as_uint(value) : 0);
  }
  for (double value : {exp(double(x)), log(double(x)), atan(double(x)), rsqrt(double(x)), cos(double(x))}) {
    s.add(value == value ? __double_as_longlong(value) : 0);
  }
  s.report(out, n);
}
