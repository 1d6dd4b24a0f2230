"""Runs tensor copies in a cluster of two, and prints checksums of the blocks' shared memory and of the tensor."""
import math
import random
from collections.abc import Iterator
from typing import NamedTuple

import driver
from matrices import numbers

# In the order of the driver, and of tensormap.replace.
ELEMENTS = "u8 u16 u32 s32 u64 s64 f16 f32 f64 bf16 f32.ftz tf32 tf32.ftz".split()
REPLACED = "u8 u16 u32 s32 u64 s64 f16 f32 f32.ftz f64 bf16 tf32 tf32.ftz".split()
SHARED = 8192


class Case(NamedTuple):
    action: str  # load, multicast, store or a reduction
    element: str
    sizes: tuple[int, ...]
    box: tuple[int, ...]
    corner: tuple[int, ...]
    swizzle: int = 0
    steps: tuple[int, ...] = (1,) * 5
    fill: int = 0
    offset: int = 0  # In shared memory.
    replaced: bool = False  # The kernel makes the map.

    def element_bytes(self) -> int:
        return int(self.element.split(".")[0].lstrip("usbtf")) // 8

    def strides(self) -> list[int]:
        strides = [self.sizes[0] * self.element_bytes() // 16 * 16 + 32]
        for size in self.sizes[1:]:
            strides.append(strides[-1] * size + 16)
        return strides


def cases() -> Iterator[Case]:
    shapes = [((100,), (32,), (8,)), ((45, 20), (16, 7), (32, 15)), ((24, 5, 6), (8, 3, 4), (8, 1, 3)),
              ((16, 3, 4, 5), (8, 2, 3, 2), (0, 2, 0, 4)), ((9, 3, 2, 3, 4), (16, 2, 2, 3, 2), (0, 1, 1, 0, 1))]
    for action in ("load", "store"):
        for shape in shapes:
            yield Case(action, "u16", *shape)
        for swizzle in (1, 2, 3):
            yield Case(action, "u32", (70, 30), (4 << swizzle, 19), (44, 14), swizzle)
            yield Case(action, "u32", (70, 30), (4 << swizzle, 19), (4, 1), swizzle, offset=384)
            yield Case(action, "u32", (70, 30), (2 << swizzle, 19), (4, 1), swizzle)
        yield Case(action, "u8", (64, 20, 9), (32, 11, 6), (16, 12, 1), 1, (1, 3, 2))
        yield Case(action, "u8", (64, 20), (32, 4), (64, 3))
    for element in ELEMENTS:
        yield Case("load", element, (19, 8), (32, 10), (-16 if element == "u8" else -8, -1), fill=int("f" in element))
    for element in ("f32.ftz", "tf32"):
        yield Case("store", element, (64, 32), (32, 32), (0, 0))
    yield Case("load", "tf32", (64, 32), (64, 32), (0, 0))
    yield Case("load", "tf32.ftz", (64, 32), (64, 32), (0, 0))
    yield Case("load", "f32.ftz", (64, 32), (64, 32), (0, 0))
    yield Case("multicast", "bf16", (100, 30), (64, 16), (56, 20), 3)
    for actions, elements in [("add", "u32 s32 u64 f16 bf16 f32"), ("min max", "u32 s32 u64 s64 f16 bf16"),
                              ("inc dec and or xor", "u32"), ("xor", "u64")]:
        for action in actions.split():
            for element in elements.split():
                yield Case(action, element, (43, 20), (16, 8), (32, 15))
    yield Case("load", "f32", (45, 20, 4), (16, 7, 2), (32, 15, 1), 2, (1, 2, 1), 1, replaced=True)
    yield Case("store", "bf16", (96, 20), (64, 8), (48, 15), 3, replaced=True)


def build_map(case: Case) -> str:
    """Warp 0 of each block fills in a map from zeros, and publishes it."""
    fields = [("global_address", 64, "%tensor"), ("rank", 32, len(case.sizes) - 1), ("swizzle_mode", 32, case.swizzle),
              ("elemtype", 32, REPLACED.index(case.element)), ("interleave_layout", 32, 0),
              ("fill_mode", 32, case.fill)]
    for name, bits, values in [("box_dim", 32, case.box), ("global_dim", 32, case.sizes),
                               ("global_stride", 64, case.strides()[:-1]),
                               ("element_stride", 32, case.steps[:len(case.sizes)])]:
        fields += [(name, bits, f"{i}, {value}") for i, value in enumerate(values)]
    changes = "\n".join(f"@%first tensormap.replace.tile.{name}.shared::cta.b1024.b{bits} [draft], {value};"
                        for name, bits, value in fields)
    return f"""mov.u32 %at, draft; mad.lo.u32 %at, %t, 4, %at; st.shared.u32 [%at], 0; bar.warp.sync -1;
{changes}
bar.warp.sync -1; ld.param.u64 %map, [scratch]; mad.wide.u32 %map, %rank, 128, %map;
tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%map], [draft], 128;
bar.warp.sync -1; fence.proxy.tensormap::generic.acquire.gpu [%map], 128;"""


def kernel(case: Case) -> str:
    tensor = f"[%map, {{{', '.join(map(str, case.corner))}}}]"
    form, box = f"async.bulk.tensor.{len(case.sizes)}d", f"[tile+{case.offset}]"
    size = math.prod(-(-size // step) for size, step in zip(case.box, case.steps)) * case.element_bytes()
    expect = f"@%first mbarrier.arrive.expect_tx.shared.b64 _, [full], {size};"
    load = f"cp.{form}.shared::cluster.global.tile.mbarrier::complete_tx::bytes"
    # The wait gives up in the end, so that a wrong count of bytes cannot hang a GPU.
    wait = ("mov.u32 %at, 0; WAIT: mbarrier.try_wait.parity.shared.b64 %p, [full], 0, 100000; add.u32 %at, %at, 1;"
            "setp.lt.and.u32 %p, %at, 1000, !%p; @%p bra WAIT;"
            "mbarrier.test_wait.parity.shared.b64 %p, [full], 0; @!%p st.shared.u32 [tile], 0;")
    reduction = "" if case.action == "store" else "." + case.action
    copy = {"load": f"{expect} @%first {load} {box}, {tensor}, [full]; {wait}",
            "multicast": f"{expect} @%leader {load}.multicast::cluster {box}, {tensor}, [full], 3; {wait}"}.get(
        case.action, f"@%leader cp{'.reduce' * bool(reduction)}.{form}.global.shared::cta{reduction}.bulk_group"
        f" {tensor}, {box}; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;")
    lines = range(0, SHARED, 512)
    fill = "".join(f"ld.global.v2.b64 {{%x, %y}}, [%mine+{i}]; st.shared.v2.b64 [%line+{i}], {{%x, %y}};"
                   for i in lines)
    dump = "".join(f"ld.shared.v2.b64 {{%x, %y}}, [%line+{i}]; st.global.v2.b64 [%mine+{i}], {{%x, %y}};"
                   for i in lines)
    sync = "barrier.cluster.arrive; barrier.cluster.wait;"
    return f"""{driver.HEADER}
.visible .entry k(.param .align 64 .b8 map[128], .param .u64 memory, .param .u64 tensor, .param .u64 scratch) {{
.shared .align 1024 .b8 tile[{SHARED}]; .shared .align 128 .b8 draft[128]; .shared .align 8 .b64 full;
.reg .b32 %t, %rank, %at, %line; .reg .b64 %map, %mine, %tensor, %x, %y; .reg .pred %first, %leader, %p;
mov.u32 %t, %tid.x; mov.u32 %rank, %cluster_ctarank; setp.eq.u32 %first, %t, 0;
setp.eq.and.u32 %leader, %rank, 1, %first; mov.u64 %map, map; cvta.param.u64 %map, %map;
ld.param.u64 %tensor, [tensor]; ld.param.u64 %mine, [memory]; mad.wide.u32 %mine, %rank, {SHARED}, %mine;
mad.wide.u32 %mine, %t, 16, %mine; mov.u32 %line, tile; mad.lo.u32 %line, %t, 16, %line;
{fill}
{build_map(case) if case.replaced else ""}
@%first mbarrier.init.shared.b64 [full], 1; fence.proxy.async; {sync}
{copy}
{sync}
{dump} ret; }}"""


def run(case: Case) -> None:
    name = " ".join(str(field).replace(" ", "") for field in case)
    generator = random.Random(name)
    strides = case.strides()
    kind, freedom = case.element.split(".")[0], 1 if case.action == "add" else 2
    tensor = driver.upload(numbers(generator, kind, strides[-1], freedom))
    memory = driver.upload(numbers(generator, kind, 2 * SHARED, freedom))
    code, encoded = driver.encode_map(tensor.value, ELEMENTS.index(case.element), case.sizes, strides, case.box,
                                      case.steps, case.swizzle, case.fill)
    assert code == 0, name
    arguments = [encoded, bytes(memory), bytes(tensor), bytes(driver.upload(bytes(256)))]
    driver.launch(driver.load(kernel(case)), arguments, grid=[2], cluster=[2])
    driver.report(name, driver.download(memory, 2 * SHARED), driver.download(tensor, strides[-1]))


if __name__ == "__main__":
    driver.start()
    for each in cases():
        run(each)
