// Operands and results for the kernels of isa.cu.
#pragma once
#include "litmus.cuh"

constexpr u32 kThreads = 4096;

__device__ inline u64 scramble(u64 v) {
  v = (v ^ v >> 31) * 0x9E3779B97F4A7C15ULL + 1;
  v = (v ^ v >> 29) * 0xD6E8FEB86659FD93ULL;
  return v ^ v >> 32;
}

__constant__ u64 kIntegers[32] = {0, 1, 2, 3, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 0x7F, 0x80, 0xFF, 0x100, 0x7FFF, 0x8000, 0xFFFF,
                                  0x800000, 0x1000001, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF, 1ULL << 32, ~0ULL >> 1, 1ULL << 63,
                                  ~0ULL, ~1ULL, 0x80FF7F0080007FFFULL};

// Choices 0 to 31 are edge cases and 32 to 63 random. A format with no exponent means integers.
__device__ __noinline__ inline u64 make_operand(u32 choice, u64 random, u32 exponent_bits, u32 fraction_bits) {
  if (exponent_bits == 0) return choice < 32 ? kIntegers[choice] : choice < 48 ? random : u64((long long)random >> random % 64);
  const u64 unit = 1ULL << fraction_bits, top = (1 << exponent_bits) - 1, bias = top / 2;
  const u64 one = bias * unit, infinity = top * unit, sign = unit << exponent_bits;
  if (choice < 32) {
    const u64 edges[16] = {0, 1, unit - 1, unit, unit + 1, one - unit, one - 1, one, one + 1, one + unit / 2, one + unit + unit / 4,
                           infinity - unit, infinity - 1, infinity, infinity + 5, infinity + unit / 2 + 9};
    return edges[choice / 2] | choice % 2 * sign;
  }
  const u64 pick = scramble(random);
  const u64 exponent = choice < 44 ? bias - 3 + pick % 8 : choice < 56 ? (bias - 30 + pick % 100) % top : choice < 58 ? pick % 3 : pick % top;
  const u64 fraction = (choice % 4 == 3 ? random << (pick >> 32) % fraction_bits : random) % unit;
  return (random >> 63) * sign | exponent * unit | fraction;
}

__device__ __noinline__ inline void report_results(const u64* results, u32 count, u32* out, u32 n) {
  for (u32 i = 0; i < count; ++i) {
    if (n == 0) atomicAdd(&out[i], u32(scramble(results[i] + scramble(gid()))));
    else reinterpret_cast<u64*>(out)[i * kThreads + gid()] = results[i];
  }
}

struct Sweep {
  __device__ Sweep(u64* results, u32 exponent, u32 fraction) : results(results) { choose(exponent, fraction); }

  // A 16-bit format has a second value in the upper half.
  __device__ u64 operand(u32 choice, u32 salt) const {
    const u64 random = scramble(gid() * 1024 + salt);
    const u64 value = make_operand(choice, random, exponent_bits, fraction_bits);
    if (exponent_bits + fraction_bits != 15) return value;
    return value | make_operand(choice == 32 ? 32 : 63 - choice, scramble(random), exponent_bits, fraction_bits) << 16;
  }

  __device__ void choose(u32 exponent, u32 fraction) {
    exponent_bits = exponent, fraction_bits = fraction;
    a = operand(gid() % 64, 0), b = operand(gid() / 64, 1), c = operand(scramble(gid()) % 64, 2);
  }

  // For instructions with one source, whose edge cases need only one thread each.
  __device__ void spread(u32 exponent, u32 fraction) {
    choose(exponent, fraction);
    if (gid() >= 64) a = operand(32 + gid() % 32, 9);
  }

  __device__ void add(u64 result) { results[count++] = result; }
  __device__ void amend(u64 more) { results[count - 1] = (results[count - 1] ^ a) << 48 ^ more; }
  __device__ void report(u32* out, u32 n) const { report_results(results, count, out, n); }

  u64 a, b, c;
  u32 exponent_bits, fraction_bits, count = 0;
  u64* results;
};

// Declares the Sweep `s`.
#define SWEEP(...) u64 results[256]; Sweep s(results, __VA_ARGS__)

// OP's first argument is the result's size, as an asm constraint. H, R and L pass an operand in 16, 32 and 64 bits.
using Result_h = unsigned short;
using Result_r = u32;
using Result_l = u64;
#define OP(kind, text, ...) { Result_##kind d; asm volatile(text : "=&" #kind(d) : __VA_ARGS__ : "memory"); s.add(d); }
#define H(x) "h"(Result_h(s.x))
#define R(x) "r"(u32(s.x))
#define L(x) "l"(u64(s.x))
#define ONE_H(op) OP(h, op " %0, %1;", H(a))
#define ONE_R(op) OP(r, op " %0, %1;", R(a))
#define ONE_L(op) OP(l, op " %0, %1;", L(a))
#define TWO_H(op) OP(h, op " %0, %1, %2;", H(a), H(b))
#define TWO_R(op) OP(r, op " %0, %1, %2;", R(a), R(b))
#define TWO_L(op) OP(l, op " %0, %1, %2;", L(a), L(b))
#define THREE_H(op) OP(h, op " %0, %1, %2, %3;", H(a), H(b), H(c))
#define THREE_R(op) OP(r, op " %0, %1, %2, %3;", R(a), R(b), R(c))
#define THREE_L(op) OP(l, op " %0, %1, %2, %3;", L(a), L(b), L(c))
