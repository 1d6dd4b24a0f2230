"""Runs the forms of the matrix instructions, and prints checksums of the registers and memory that each leaves.

There is one for each kind of operand: numbers whose sums are exact, numbers whose sums are rounded, and any bits.
"""
import random
import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import driver

FLOATS = {"f16": (5, 10), "bf16": (8, 7), "tf32": (8, 23), "f32": (8, 23), "f64": (11, 52), "e4m3": (4, 3),
          "e5m2": (5, 2)}
MEMORY = 16384  # Bytes in each half of shared memory.
WORDS = 128  # In each of A, B, C and D, for each thread.


class Case(NamedTuple):
    name: str
    text: str
    a: str = "b32"  # The type in %a, and in the first half of shared memory.
    b: str = "b32"
    c: str = "b32"
    threads: int = 32
    shared: int = 0


def width(kind: str) -> int:
    return 1 + sum(FLOATS[kind]) if kind in FLOATS else int(kind[1:])


def numbers(generator: random.Random, kind: str, size: int, freedom: int) -> bytes:
    bits = generator.getrandbits(8 * size)
    if kind in FLOATS and freedom < 2:
        exponent, fraction = FLOATS[kind]
        free = (3 << fraction - 1) if freedom == 0 else (1 << fraction + min(3, exponent - 2)) - 1
        one = (1 << exponent - 1) - 1 << fraction
        each = (256 ** size - 1) // (2 ** width(kind) - 1)
        bits = bits & (free | 1 << exponent + fraction) * each | (one & ~free) * each
    return bits.to_bytes(size, "little")


def vector(name: str, kind: str, elements: int) -> str:
    """The registers that hold so many elements in a warp."""
    wide = kind == "f64"
    count = elements // 32 * width(kind) // (64 if wide else 32)
    return "{" + ", ".join(f"%{name}{'w' if wide else ''}{i}" for i in range(count)) + "}"


def sizes(shape: str) -> list[int]:
    return [int(size) for size in re.findall(r"\d+", shape)]


def moves() -> Iterator[Case]:
    rows = "mul.lo.u32 %at, %t, 13; and.b32 %at, %at, 31; mad.lo.u32 %at, %at, 48, %shared;"
    for count, transposed in product((1, 2, 4), ("", ".trans")):
        form = f"matrix.sync.aligned.m8n8.x{count}{transposed}.shared.b16"
        yield Case("ld" + form, f"{rows} ld{form} {vector('d', 'b32', 32 * count)}, [%at];", shared=2048)
        yield Case("st" + form, f"{rows} st{form} [%at], {vector('a', 'b32', 32 * count)};", shared=2048)
    yield Case("movmatrix", "movmatrix.sync.aligned.m8n8.trans.b16 %d0, %a0;")


def warp_products() -> Iterator[Case]:
    for shapes, types, ending in [
        ("m16n8k8 m16n8k16", "f32.f16.f16 f16.f16.f16 f32.bf16.bf16", ""),
        ("m16n8k4 m16n8k8", "f32.tf32.tf32", ""),
        ("m16n8k16 m16n8k32", "f32.e4m3.e5m2 f16.e5m2.e4m3", ""),
        ("m8n8k4 m16n8k4 m16n8k8 m16n8k16", "f64.f64.f64", ""),
        ("m8n8k16 m16n8k16 m16n8k32", "s32.s8.u8", ""),
        ("m16n8k32", "s32.u8.s8", ".satfinite"),
        ("m8n8k32 m16n8k32 m16n8k64", "s32.u4.s4", ""),
        ("m8n8k128 m16n8k128", "s32.b1.b1", ".and.popc"),
        ("m16n8k256", "s32.b1.b1", ".xor.popc"),
    ]:
        for shape, names in product(shapes.split(), types.split()):
            (m, n, k), (c, a, b) = sizes(shape), names.split(".")
            form = f"mma.sync.aligned.{shape}.row.col.{names}.{c}{ending}"
            yield Case(form, f"{form} {vector('d', c, m * n)}, {vector('a', a, m * k)}, {vector('b', b, n * k)},"
                       f" {vector('c', c, m * n)};", a, b, c)


def fragments() -> Iterator[Case]:
    for shapes, a, c in [("m16n16k16 m8n32k16 m32n8k16", *pair.split(".")) for pair in
                         ("f16.f16", "f16.f32", "bf16.f32", "s8.s32")] + [
            ("m16n16k8", "tf32", "f32"), ("m8n8k4", "f64", "f64"), ("m8n8k32", "u4", "s32"), ("m8n8k128", "b1", "s32")]:
        for shape, (first, second) in product(shapes.split(), [("row", "col"), ("col", "row")][:1 + (width(a) >= 8)]):
            m, n, k = sizes(shape)
            counts = {"a": 512 if a == "f16" else m * k, "b": 512 if a == "f16" else n * k}
            stride = max(48, 384 // width(a))
            loads = ""
            for role, layout in (("a", first), ("b", second)):
                form = f"wmma.load.{role}.sync.aligned.{layout}.{shape}.shared.{a}"
                loads += f"{form} {vector(role, a, counts[role])}, [%shared+{512 * (role == 'b')}], {stride};"
                if c != "f16":
                    yield Case(form, f"{form} {vector('d', a, counts[role])}, [%shared], {stride};", shared=4096)
            if a != "bf16":
                form = f"sync.aligned.{first}.{shape}.shared.{c}"
                yield Case(f"wmma.load.c.{form}", f"wmma.load.c.{form} {vector('d', c, m * n)}, [%shared];",
                           shared=2048)
                yield Case(f"wmma.store.d.{form}", f"wmma.store.d.{form} [%shared], {vector('c', c, m * n)}, 40;",
                           shared=6144)
            form = (f"wmma.mma{'.xor.popc' * (a == 'b1')}.sync.aligned.{first}.{second}.{shape}"
                    f".{c}{f'.{a}.{a}' * (a != 'f16')}.{c}")
            yield Case(form, f"{loads} {form} {vector('d', c, m * n)}, {vector('a', a, counts['a'])},"
                       f" {vector('b', a, counts['b'])}, {vector('c', c, m * n)};", a, a, c, shared=4096)


def warpgroup_product(names: str, n: int, swizzle: int, operands: str, start: int = 0, first_line: int = 0,
                      in_registers: bool = False) -> Case:
    c, a, b = names.split(".")[:3]
    form = f"wgmma.mma_async.sync.aligned.m64n{n}k{256 // width(a)}.{names}"
    leading, stride = (256, 256) if n > 128 else (2048, 1024) if swizzle else (128, 384)
    fields = start >> 4 | leading << 12 | stride << 28 | first_line << 49 | swizzle << 62
    accumulators = vector("d", c, 16 * n)
    copies = "".join(f"mov.b32 {d}, {d.replace('d', 'c')};" for d in re.findall(r"%\w+", accumulators))
    return Case(f"{form} swizzle {swizzle} at {start} line {first_line}{' registers' * in_registers} ({operands})",
                f"cvt.u64.u32 %left, %shared; shr.u64 %left, %left, 4; add.u64 %left, %left, {fields:#x};"
                f"add.u64 %right, %left, {MEMORY >> 4}; {copies} wgmma.fence.sync.aligned;"
                f"{form} {accumulators}, {vector('a', 'b32', 128) if in_registers else '%left'}, %right, {operands};"
                "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;", a, b, c, 128, 2 * MEMORY)


def warpgroup_products() -> Iterator[Case]:
    for swizzle, transposes in product(range(4), ("0, 0", "1, 0", "0, 1")):
        yield warpgroup_product("f32.f16.f16", 72, swizzle, "1, 1, 1, " + transposes)
    for swizzle, start, first_line in [(1, 96, 0), (1, 384, 0), (1, 384, 3), (2, 160, 0), (2, 128, 1), (3, 128, 1)]:
        yield warpgroup_product("f32.bf16.bf16", 16, swizzle, "1, -1, 1, 0, 0", start, first_line)
    yield warpgroup_product("f32.bf16.bf16", 256, 3, "0, 1, 1, 0, 0")
    for names, operands in [("f16.f16.f16", "1, 1, -1"), ("f32.bf16.bf16", "1, -1, -1"), ("f32.tf32.tf32", "1, 1, 1"),
                            ("f32.e4m3.e5m2", "1, 1, 1"), ("f16.e4m3.e4m3", "1, 1, 1"), ("s32.s8.u8", "1"),
                            ("s32.u8.s8.satfinite", "1"), ("s32.b1.b1.and.popc", "1")]:
        transposes = ", 0" * names.endswith("16")
        yield warpgroup_product(names, 24, 1, operands + 2 * transposes)
        yield warpgroup_product(names, 48, 0, operands + transposes, in_registers=True)


def kernel(case: Case) -> str:
    """Fills shared memory and the registers that the case names, and writes out shared memory and D."""
    loads = stores = ""
    for name, role, wide, number in sorted(set(re.findall(r"(%([abcd])(w?)(\d+))", case.text))):
        at = f"[%mine+{('abcd'.index(role) * WORDS + int(number) * (2 if wide else 1)) * 4}]"
        if role == "d":
            stores += f"st.global.b{64 if wide else 32} {at}, {name};\n"
        else:
            loads += f"ld.global.b{64 if wide else 32} {name}, {at};\n"

    def copy(label: str, source: str, target: str) -> str:
        return f"""mul.lo.u32 %i, %t, 16;
{label}: setp.ge.u32 %end, %i, {case.shared}; @%end bra {label}_END; cvt.u64.u32 %left, %i;
add.u64 %left, %left, %memory; add.u32 %at, %shared, %i; ld.{source[:6]}.v2.b64 {{%x, %y}}, [{source[7:]}];
st.{target[:6]}.v2.b64 [{target[7:]}], {{%x, %y}}; add.u32 %i, %i, {case.threads * 16}; bra {label};
{label}_END:"""

    return f"""{driver.HEADER}.visible .entry k(.param .u64 registers, .param .u64 memory) {{
.shared .align 1024 .b8 tile[{2 * MEMORY}];
.reg .b32 %a<{WORDS}>, %b<{WORDS}>, %c<{WORDS}>, %d<{WORDS}>, %t, %i, %at, %shared; .reg .pred %end;
.reg .b64 %aw<8>, %bw<8>, %cw<8>, %dw<8>, %mine, %memory, %left, %right, %x, %y;
mov.u32 %t, %tid.x; mov.u32 %shared, tile; ld.param.u64 %memory, [memory]; ld.param.u64 %mine, [registers];
mad.wide.u32 %mine, %t, {16 * WORDS}, %mine;
{loads}{copy("FILL", "global %left", "shared %at")} fence.proxy.async; bar.sync 0;
{case.text}
{stores}bar.sync 0;
{copy("DUMP", "shared %at", "global %left") if re.search("stmatrix|store", case.name) else ""} ret; }}"""


def run(case: Case) -> None:
    function = driver.load(kernel(case))
    results = []
    for freedom in range(3 if case.a in FLOATS else 1):
        generator = random.Random(f"{case.name} {freedom}")
        size = 4 * WORDS
        a, b, c = (numbers(generator, kind, size * case.threads, freedom) for kind in (case.a, case.b, case.c))
        inputs = b"".join(a[at:at + size] + b[at:at + size] + c[at:at + size] + bytes(size)
                          for at in range(0, len(a), size))
        registers = driver.upload(inputs)
        memory = driver.upload(b"".join(numbers(generator, kind, MEMORY, freedom) for kind in (case.a, case.b)))
        driver.launch(function, [bytes(registers), bytes(memory)], block=[case.threads])
        results.append(driver.download(registers, len(inputs)) + driver.download(memory, 2 * MEMORY))
        for address in (registers, memory):
            driver.call("cuMemFree_v2", address)
    driver.report(case.name, *results)


def cases() -> list[Case]:
    every = [*moves(), *warp_products(), *fragments(), *warpgroup_products()]
    return list({case.name: case for case in every}.values())


if __name__ == "__main__":
    driver.start()
    for each in cases():
        run(each)
