#!/usr/bin/env python3
"""Holds the decoder to ptxas, on the barrier, fence and asynchronous instructions and on every small change to them.

forms.txt lists those that ptxas accepts; it rejects the others. --record writes that file again, and needs ptxas.
tolerated_forms.txt has those of them that are not in the ISA's syntax, such as bar.sync.sync. cbar refuses them.
"""
import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

RECORD = Path(__file__).with_name("forms.txt")
TOLERATED = Path(__file__).with_name("tolerated_forms.txt")
HEAD = """.version 9.0
.target sm_90a
.address_size 64
.entry k() .maxnreg 64 {
.reg .pred p; .reg .b16 h; .reg .b32 r; .reg .b64 d;
"""
TX = "mbarrier::complete_tx::bytes"
SEEDS = f"""
bar.sync r; bar.cta.sync r, r; bar.arrive r, r; bar.cta.arrive r, r; bar.red.popc.u32 r, r, p
bar.cta.red.and.pred p, r, r, p; bar.warp.sync r; barrier.sync r; barrier.cta.sync.aligned r, r; barrier.arrive r, r
barrier.cta.arrive.aligned r, r; barrier.red.popc.aligned.u32 r, r, r, p; barrier.cta.red.or.pred p, r, p
barrier.cluster.arrive; barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.acquire.aligned
shfl.sync.idx.b32 r, r, r, r, r; vote.sync.all.pred p, p, r; vote.sync.ballot.b32 r, p, r; match.any.sync.b32 r, r, r
match.all.sync.b64 r|p, d, r; redux.sync.add.u32 r, r, r; redux.sync.and.b32 r, r, r; elect.sync r|p, r
mbarrier.init.shared.b64 [d], r; mbarrier.inval.b64 [d]; mbarrier.pending_count.b64 r, d
mbarrier.expect_tx.relaxed.cluster.shared::cluster.b64 [d], r; mbarrier.complete_tx.b64 [d], r
mbarrier.arrive.b64 d, [d]; mbarrier.arrive.release.cta.shared.b64 d, [d], r
mbarrier.arrive.relaxed.cluster.shared::cluster.b64 _, [d]; mbarrier.arrive.expect_tx.shared.b64 d, [d], r
mbarrier.arrive.expect_tx.release.cluster.shared::cluster.b64 _, [d], r
mbarrier.arrive.noComplete.release.cta.shared.b64 d, [d], r; mbarrier.arrive.noComplete.b64 _, [d], r
mbarrier.arrive_drop.release.cluster.shared::cta.b64 d, [d]; mbarrier.arrive_drop.expect_tx.b64 _, [d], r
mbarrier.arrive_drop.noComplete.shared.b64 d, [d], r; mbarrier.test_wait.acquire.cta.shared.b64 p, [d], d
mbarrier.test_wait.parity.b64 p, [d], r; mbarrier.try_wait.b64 p, [d], d, r
mbarrier.try_wait.parity.relaxed.cluster.shared::cta.b64 p, [d], r
fence.gpu; fence.sc.cta; fence.acquire.sync_restrict::shared::cluster.cluster; fence.mbarrier_init.release.cluster
fence.release.sync_restrict::shared::cta.cluster; fence.proxy.alias; fence.proxy.async; fence.proxy.async.global
fence.proxy.tensormap::generic.release.gpu; fence.proxy.tensormap::generic.acquire.gpu [d], 128
fence.proxy.async::generic.acquire.sync_restrict::shared::cluster.cluster
fence.proxy.async::generic.release.sync_restrict::shared::cta.cluster; membar.gl; membar.proxy.alias
cp.async.ca.shared.global [d], [d], 4; cp.async.cg.shared::cta.global.L2::128B [d], [d], 16, r
cp.async.ca.shared.global.L2::cache_hint [d], [d], 8, p, d; cp.async.commit_group; cp.async.wait_group 1
cp.async.wait_all; cp.async.mbarrier.arrive.b64 [d]; cp.async.mbarrier.arrive.noinc.shared.b64 [d]
cp.async.bulk.shared::cta.global.{TX} [d], [d], r, [d]; cp.async.bulk.shared::cluster.shared::cta.{TX} [d], [d], r, [d]
cp.async.bulk.shared::cluster.global.{TX}.multicast::cluster [d], [d], r, [d], h
cp.async.bulk.shared::cluster.global.{TX}.L2::cache_hint [d], [d], r, [d], d
cp.async.bulk.global.shared::cta.bulk_group [d], [d], r; cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0
cp.async.bulk.prefetch.L2.global [d], r; cp.async.bulk.prefetch.L2.global.L2::cache_hint [d], r, d
cp.reduce.async.bulk.shared::cluster.shared::cta.{TX}.add.u32 [d], [d], r, [d]
cp.reduce.async.bulk.shared::cluster.shared::cta.{TX}.min.s32 [d], [d], r, [d]
cp.reduce.async.bulk.shared::cluster.shared::cta.{TX}.xor.b32 [d], [d], r, [d]
cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u64 [d], [d], r
cp.reduce.async.bulk.global.shared::cta.bulk_group.L2::cache_hint.max.f16 [d], [d], r, d
cp.reduce.async.bulk.global.shared::cta.bulk_group.inc.u32 [d], [d], r
cp.reduce.async.bulk.global.shared::cta.bulk_group.or.b64 [d], [d], r
cp.reduce.async.bulk.global.shared::cta.bulk_group.add.noftz.bf16 [d], [d], r
st.async.{TX}.b32 [d], r, [d]; st.async.weak.shared::cluster.{TX}.v2.u64 [d], {{d, d}}, [d]
st.async.shared::cluster.{TX}.v4.f32 [d], {{r, r, r, r}}, [d]; red.async.relaxed.cluster.{TX}.add.u64 [d], d, [d]
red.async.relaxed.cluster.shared::cluster.{TX}.inc.u32 [d], r, [d]; red.async.relaxed.cluster.{TX}.or.b32 [d], r, [d]
red.async.relaxed.cluster.{TX}.max.s32 [d], r, [d]; setmaxnreg.inc.sync.aligned.u32 96; nanosleep.u32 r
setmaxnreg.dec.sync.aligned.u32 24; griddepcontrol.wait; griddepcontrol.launch_dependents
mapa.shared::cluster.u32 r, r, r; mapa.u64 d, d, r; getctarank.shared::cluster.u32 r, r; getctarank.u64 r, d
"""
FURTHER_MODIFIERS = """wobbly sys acq_rel volatile mmio local const param up down bfly any uni dec xor b8 b16 u16 s64
f64 f16x2 b128 v8 L2::64B L2::256B L2::evict_last L1::no_allocate cp_mask exch cas NaN abs""".split()
OPERANDS = ["p", "h", "r", "d", "_", "[d]", "r|p"]


def changes(seed: str, modifiers: list[str]) -> Iterator[str]:
    name, _, text = seed.partition(" ")
    mnemonic, *words = name.split(".")
    operands = re.findall(r"\{.*\}|[^, ]+", text)

    def form(words: list[str] = words, operands: list[str] = operands) -> str:
        return f"{'.'.join([mnemonic, *words])} {', '.join(operands)}".strip()

    yield from (form([*words, modifier]) for modifier in modifiers)
    for i in range(len(words)):
        yield form(words[:i] + words[i + 1:])
        yield form(words[:i] + words[i:i + 2][::-1] + words[i + 2:])
        yield from (form([*words[:i], modifier, *words[i + 1:]]) for modifier in modifiers)
    yield form(operands=operands[:-1])
    for i in range(len(operands) + 1):
        yield from (form(operands=[*operands[:i], operand, *operands[i + 1:]]) for operand in OPERANDS)


def all_forms() -> list[str]:
    seeds = re.split(r"; |\n", SEEDS.strip())
    modifiers = sorted({word for seed in seeds for word in seed.split()[0].split(".")[1:]} | set(FURTHER_MODIFIERS))
    return sorted({form for seed in seeds for form in changes(seed, modifiers)})


def accepted_by_ptxas(forms: list[str]) -> list[str]:
    """ptxas names the line of each error. Later passes need a file without any, so it is asked until it has none."""
    with tempfile.TemporaryDirectory() as folder:
        while True:
            Path(folder, "k.ptx").write_text(HEAD + "".join(f"{form};\n" for form in forms) + "}\n")
            run = subprocess.run(["ptxas", "-arch=sm_90a", "-O0", "k.ptx"], cwd=folder, capture_output=True, text=True)
            lines = {int(line) for line in re.findall(r"line (\d+); (?:error|fatal)", run.stderr)}
            if not lines:
                if run.returncode != 0:
                    print(run.stderr[-1000:], file=sys.stderr)
                return forms
            forms = [form for line, form in enumerate(forms, HEAD.count("\n") + 1) if line not in lines]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("--decoder", help="the program ptx_accepts")
    task.add_argument("--record", action="store_true")
    options = parser.parse_args()
    forms = all_forms()
    if options.record:
        RECORD.write_text("".join(f"{form}\n" for form in accepted_by_ptxas(forms)))
        return 0
    legal = set(RECORD.read_text().splitlines()) - set(TOLERATED.read_text().splitlines())
    ours = set(subprocess.run([options.decoder, HEAD], input="\n".join(forms), stdout=subprocess.PIPE, text=True,
                              check=True).stdout.splitlines())
    for form in sorted(legal ^ ours):
        print("ptxas accepts and cbar refuses:" if form in legal else "ptxas rejects and cbar accepts:", form)
    print(f"{len(forms)} forms, {len(legal)} of them legal; {len(legal ^ ours)} differences")
    return int(legal != ours)


if __name__ == "__main__":
    sys.exit(main())
