"""Writes random barrier programs as PTX. They have no race and cannot hang, so each has one right output.

Every thread carries a hash and takes the program's steps in order, passing by those that are not for it. In a step,
threads leave their hashes in shared memory, meet, and mix in what another has left. So a thread that goes on too soon,
or meets the wrong threads, ends with another hash. Each step has memory of its own, which is zero until then.
"""
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

WARP = 0xffffffff
SHARED_BYTES = 40_000
KERNEL = """.version 8.1
.target sm_90
.address_size 64
.visible .entry meet(.param .u64 out, .param .u32 n) {{
.shared .align 8 .b8 bars[{bars}];
.shared .align 4 .b8 cells[{cells}];
.reg .u32 thread, rank, lane_bit, warp_bit, rank_bit, v, a, x, y;
.reg .u64 mine, token;
.reg .pred p, q;
mov.u32 thread, %tid.x; mov.u32 rank, %cluster_ctarank; mov.u32 lane_bit, %lanemask_eq;
shr.u32 x, thread, 5; shl.b32 warp_bit, 1, x; shl.b32 rank_bit, 1, rank;
mov.u32 x, %ctaid.x; mad.lo.u32 v, x, {threads}, thread;
ld.param.u64 mine, [out]; mad.wide.u32 mine, v, 4, mine;
mad.lo.u32 v, v, 0x9e3779b1, 1;
shl.b32 x, thread, 2;
zero: mov.u32 a, cells; add.u32 a, a, x; st.shared.u32 [a], 0;
add.u32 x, x, {row}; setp.lt.u32 p, x, {cells}; @p bra zero;
setp.eq.u32 p, thread, 0;
{inits}
barrier.cluster.arrive; barrier.cluster.wait;
{body}
st.global.u32 [mine], v;
}}
"""


class Threads(NamedTuple):
    """Those of some lanes of some warps of some blocks. Each is a mask."""
    ranks: int = WARP
    warps: int = WARP
    lanes: int = WARP


def members(mask: int) -> list[int]:
    return [position for position in range(32) if mask >> position & 1]


class Program:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.blocks = self.rng.choice([1, 1, 2, 2, 3, 4, 8])
        self.clusters = self.rng.choice([1, 1, 2])
        most = self.rng.choice([64, 128, 256, 1024 // self.blocks])
        self.threads = self.rng.choice([most, self.rng.randint(1, most), 32 * self.rng.randint(1, most // 32)])
        self.live = [[WARP >> max(0, first + 32 - self.threads) for first in range(0, self.threads, 32)]
                     for _ in range(self.blocks)]
        # These keep their first thread to the end, so that other blocks may reach into them.
        self.hosts = 1 | self.rng.getrandbits(self.blocks)
        self.free_ids = [set(range(16)) for _ in range(self.blocks)]
        self.open_row: int | None = None  # Of the cluster barrier, between its arrive and its wait.
        self.rows = self.labels = 0
        self.inits: list[int] = []
        self.lines: list[str] = []

        steps = [self.block_barrier, self.counted_barrier, self.collectives, self.cluster_barrier, self.mbarrier,
                 self.exits]
        weights = [self.rng.choice([1, 2, 6]) for _ in steps]
        for step in self.rng.choices(steps, weights, k=self.rng.randint(4, 24)):
            if (self.rows + 4) * self.threads * 4 <= SHARED_BYTES:
                self.emit(f"// {step.__name__}")
                step()
        if self.open_row is not None:
            self.cluster_barrier()
        self.emit("barrier.cluster.arrive; barrier.cluster.wait;")

    def ptx(self) -> str:
        inits = (f"@p mbarrier.init.shared.b64 [bars + {8 * bar}], {count};" for bar, count in enumerate(self.inits))
        return KERNEL.format(threads=self.threads, row=4 * self.threads, cells=4 * self.threads * max(self.rows, 1),
                             bars=8 * max(len(self.inits), 1), inits="\n".join(inits), body="\n".join(self.lines))

    def chance(self, percent: int) -> bool:
        return self.rng.randrange(100) < percent

    def some(self, mask: int) -> int:
        """At least one of the bits: one, a run, a scattering or all."""
        kept = 1 << self.rng.choice(members(mask))
        return mask & (kept | self.rng.choice([0, kept - 1, -kept, self.rng.getrandbits(32), WARP]))

    def live_warps(self, rank: int) -> int:
        return sum(1 << warp for warp, lanes in enumerate(self.live[rank]) if lanes)

    def live_ranks(self) -> int:
        return sum(1 << rank for rank in range(self.blocks) if self.live_warps(rank))

    def some_threads(self, rank: int) -> Threads:
        warps = self.some(self.live_warps(rank))
        return Threads(1 << rank, warps, self.some(self.live[rank][self.rng.choice(members(warps))]))

    def count(self, threads: Threads) -> int:
        return sum((lanes & threads.lanes).bit_count() for rank in members(threads.ranks & self.live_ranks())
                   for warp, lanes in enumerate(self.live[rank]) if threads.warps >> warp & 1)

    def emit(self, line: str) -> None:
        self.lines.append(line)

    def label(self) -> str:
        self.labels += 1
        return f"L{self.labels}"

    @contextmanager
    def only(self, threads: Threads) -> Iterator[None]:
        past = self.label()
        for register, mask in zip(("rank_bit", "warp_bit", "lane_bit"), threads):
            if mask != WARP:
                self.emit(f"and.b32 x, {register}, {mask:#x}; setp.eq.u32 p, x, 0; @p bra {past};")
        yield
        self.emit(f"{past}:")

    def mix(self, register: str) -> None:
        self.emit(f"shr.u32 x, v, 13; xor.b32 v, v, x; mad.lo.u32 v, v, 0x9e3779b1, {register};")

    def dawdle(self) -> None:
        """Takes a time that differs between lanes or between warps."""
        again = self.label()
        who = self.rng.choice(["v", "warp_bit", "rank_bit"])
        self.emit(f"mul.lo.u32 y, {who}, {self.rng.getrandbits(32) | 1}; shr.u32 y, y, 29; {again}:")
        self.mix("y")
        self.emit(f"setp.ne.u32 p, y, 0; sub.u32 y, y, 1; @p bra {again};")

    def perhaps_apart(self, write: Callable[[str], None], may_split: bool = True) -> None:
        """Writes an instruction once, perhaps as .aligned, or in both arms of a branch that splits each warp."""
        if self.chance(50) or not may_split:
            return write(self.rng.choice(["", ".aligned"]))
        other, past = self.label(), self.label()
        self.emit(f"and.b32 x, lane_bit, {self.some(WARP):#x}; setp.eq.u32 p, x, 0; @p bra {other};")
        write("")
        self.emit(f"add.u32 v, v, 1; bra {past}; {other}:")
        self.dawdle()
        write("")
        self.emit(f"{past}:")

    def new_row(self) -> int:
        self.rows += 1
        return self.rows - 1

    def cell(self, row: int, distance: int = 0, rank: int | None = None) -> str:
        """Points `a` at the cell of the thread that is so far ahead, and returns its state space."""
        self.emit(f"add.u32 x, thread, {distance}; rem.u32 x, x, {self.threads}; mov.u32 a, cells; "
                  f"mad.lo.u32 a, x, 4, a; add.u32 a, a, {4 * self.threads * row};")
        if rank is None:
            return "shared"
        self.emit(f"mapa.shared::cluster.u32 a, a, {rank};")
        return "shared::cluster"

    def leave(self, row: int, rank: int | None = None) -> None:
        if self.chance(60):
            self.dawdle()
        self.emit(f"st.{self.cell(row, 0, rank)}.u32 [a], v;")

    def collect(self, row: int, rank: int | None = None) -> None:
        for _ in range(3):
            self.emit(f"ld.{self.cell(row, self.rng.randrange(self.threads), rank)}.u32 y, [a];")
            self.mix("y")

    def named_wait(self, operands: str, reduces: bool) -> None:
        form = self.rng.choice(["popc", "and", "or"]) if reduces else "sync"
        rare = self.rng.choice([1, 0x1f, 0x3ff])

        def write(aligned: str) -> None:
            if form == "sync":
                return self.emit(f"barrier.sync{aligned} {operands};")
            self.emit(f"shr.u32 x, v, 20; and.b32 x, x, {rare}; setp.{'eq' if form == 'or' else 'ne'}.u32 q, x, 0;")
            self.emit(f"barrier.red.popc{aligned}.u32 y, {operands}, q;" if form == "popc" else
                      f"barrier.red.{form}{aligned}.pred q, {operands}, q; selp.u32 y, 1, 0, q;")
            self.mix("y")
        self.perhaps_apart(write, may_split=form != "popc")  # README.md says what ptxas makes of that.

    def block_barrier(self) -> None:
        ranks = self.some(self.live_ranks())
        free = sorted(set.intersection(*(self.free_ids[rank] for rank in members(ranks))))
        row = self.new_row()
        with self.only(Threads(ranks)):
            self.leave(row)
            self.named_wait(f"{self.rng.choice(free)}{', 0' * self.chance(15)}", self.chance(50))
            self.collect(row)
        for rank in members(ranks):
            self.free_ids[rank] = set(range(16))

    def counted_barrier(self) -> None:
        rank = self.rng.choice(members(self.live_ranks()))
        free = sorted(self.free_ids[rank] - {0})  # One id is kept for the barrier that frees the others.
        if not free:
            return
        barrier, warps, row = self.rng.choice(free), self.some(self.live_warps(rank)), self.new_row()
        self.free_ids[rank].remove(barrier)
        waiters = self.some(warps)
        operands = f"{barrier}, {32 * warps.bit_count()}"
        with self.only(Threads(1 << rank, warps)):
            self.leave(row)
            with self.only(Threads(warps=warps & ~waiters)):
                self.perhaps_apart(lambda aligned: self.emit(f"barrier.arrive{aligned} {operands};"))
            with self.only(Threads(warps=waiters)):
                self.named_wait(operands, waiters == warps and self.chance(50))
                self.collect(row)

    def collectives(self) -> None:
        rank = self.rng.choice(members(self.live_ranks()))
        warp = self.rng.choice(members(self.live_warps(rank)))
        live = rest = self.live[rank][warp]
        alike = sum(1 << other for other, lanes in enumerate(self.live[rank]) if lanes == live)
        with self.only(Threads(1 << rank, alike)):
            for _ in range(self.rng.randint(1, 4)):
                tile = self.some(rest if rest and self.chance(70) else live)
                rest &= ~tile
                with self.only(Threads(lanes=tile)):
                    self.collective(tile, tile | (WARP & ~live if self.chance(50) else 0))

    def collective(self, tile: int, mask: int) -> None:
        source = self.rng.choice(members(tile))
        line = self.rng.choice([f"shfl.sync.idx.b32 y, v, {source}, 31, {mask:#x};",
                                f"and.b32 x, v, 256; setp.ne.u32 q, x, 0; vote.sync.ballot.b32 y, q, {mask:#x};",
                                f"shr.u32 x, v, 30; match.any.sync.b32 y, x, {mask:#x};",
                                f"redux.sync.add.u32 y, v, {mask:#x};",
                                f"bar.warp.sync {mask:#x};"])
        row = self.new_row() if line.startswith("bar") and (self.rows + 4) * self.threads * 4 <= SHARED_BYTES else None
        if row is not None:
            self.leave(row)
        self.perhaps_apart(lambda _: self.emit(line))
        if row is not None:
            self.emit(f"and.b32 x, thread, ~31; mov.u32 a, cells; mad.lo.u32 a, x, 4, a; "
                      f"ld.shared.u32 y, [a + {4 * (self.threads * row + source)}];")
        if row is not None or not line.startswith("bar"):
            self.mix("y")

    def cluster_barrier(self) -> None:
        """One half of it, so that other steps come between the two."""
        row, self.open_row = self.open_row, None
        if row is None:
            self.open_row = self.new_row()
            self.leave(self.open_row)
            self.perhaps_apart(lambda aligned: self.emit(f"barrier.cluster.arrive{aligned};"))
        else:
            self.perhaps_apart(lambda aligned: self.emit(f"barrier.cluster.wait{aligned};"))
            self.collect(row, self.rng.choice(members(self.hosts)))

    def mbarrier(self) -> None:
        bar = 8 * len(self.inits)
        (self.mbarrier_phases if self.chance(40) else self.mbarrier_message)(bar)

    def mbarrier_wait(self, bar: int, operand: str) -> None:
        again = self.label()
        form = self.rng.choice(["try_wait", "try_wait", "test_wait"]) + (".parity" if operand != "token" else "")
        self.emit(f"{again}: mbarrier.{form}.acquire.cluster.shared.b64 p, [bars + {bar}], {operand}; @!p bra {again};")

    def mbarrier_phases(self, bar: int) -> None:
        """Threads of one block go through several phases, in each of which some may drop out."""
        threads = self.some_threads(self.rng.choice(members(self.live_ranks())))
        each = self.rng.choice([1, 1, 3, 1000])
        self.inits.append(each * self.count(threads))
        for phase in range(self.rng.randint(1, 3)):
            row = self.new_row()
            staying = threads._replace(lanes=self.some(threads.lanes)) if self.chance(40) else threads
            with self.only(threads):
                self.leave(row)
                with self.only(Threads(lanes=threads.lanes & ~staying.lanes)):
                    self.emit(f"mbarrier.arrive_drop.shared.b64 _, [bars + {bar}], {each};")
                with self.only(staying):
                    self.emit(f"mbarrier.arrive.shared.b64 token, [bars + {bar}], {each};")
                    self.mbarrier_wait(bar, self.rng.choice(["token", str(phase % 2)]))
                    self.collect(row)
            threads = staying

    def mbarrier_message(self, bar: int) -> None:
        """Threads of any block store into a host, whose first thread is among those that wait for it."""
        host, row = self.rng.choice(members(self.hosts)), self.new_row()
        senders = self.some_threads(self.rng.choice(members(self.live_ranks())))
        by_bytes = self.blocks > 1 and self.chance(50)
        self.inits.append(1 if by_bytes else self.count(senders))
        peer = f"mov.u32 y, bars; mapa.shared::cluster.u32 y, y, {host};"
        with self.only(senders):
            if by_bytes:
                self.dawdle()
                self.cell(row, 0, host)
                self.emit(f"{peer} st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [a], v, [y + {bar}];")
            else:
                self.leave(row, host)
                self.emit(f"{peer} mbarrier.arrive.release.cluster.shared::cluster.b64 _, [y + {bar}];")
        if by_bytes:
            with self.only(Threads(1 << host, 1, 1)):
                self.emit(f"mbarrier.arrive.expect_tx.shared.b64 _, [bars + {bar}], {4 * self.count(senders)};")
        waiters = self.some_threads(host)
        with self.only(waiters._replace(warps=waiters.warps | 1, lanes=waiters.lanes | 1)):
            self.mbarrier_wait(bar, "0")
            self.collect(row)

    def exits(self) -> None:
        rank = self.rng.choice(members(self.live_ranks()))
        leaving = Threads(1 << rank) if self.chance(15) else self.some_threads(rank)
        if self.hosts >> rank & 1:
            leaving = leaving._replace(**{self.rng.choice(["warps", "lanes"]): self.some(WARP) & ~1})
        with self.only(leaving):
            self.dawdle()
            self.emit("st.global.u32 [mine], v; exit;")
        for warp in members(leaving.warps & self.live_warps(rank)):
            self.live[rank][warp] &= ~leaving.lanes
