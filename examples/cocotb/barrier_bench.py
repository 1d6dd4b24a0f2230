"""Drives the RTL from Python: two SMs, each with a block of one warp, meet at the cluster barrier.

Run it with a Python that has cocotb 2, and Verilator 5.036 or later on PATH. It builds in ./sim_build.
"""
# cocotb is not installed where the types are checked.
# mypy: allow-untyped-decorators, disable-error-code="import"
import sys
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

RTL = Path(__file__).resolve().parents[2] / "rtl"
SMS = 2
SIZES = {"CBAR_LANES": 8, "CBAR_WARPS": 4, "CBAR_SLOTS": 2, "CBAR_BLOCK_WARPS": 4}
ALL_LANES = 0xff

# The structs of cbar_pkg.sv at those sizes, the first field highest.
OPERATION = dict(opcode=5, slot=1, warp=2, id=8, rank=8, flags=4, tag=24, count=24, value=24, address=18, lanes=8,
                 mask=8)
COMMAND = dict(kind=3, slot=1, cluster=5, rank=4, cluster_size=5, group_size=5, warps=4, part=4, warp=2, item=6,
               data=64)
LAUNCH, CLUSTER_ARRIVE, CLUSTER_WAIT = 0, 7, 8


def pack(layout: dict[str, int], **fields: int) -> int:
    bits = 0
    for name, width in layout.items():
        bits = bits << width | fields.get(name, 0)
    return bits


class Port:
    """A valid/ready input of the top, which has a field for each SM."""

    def __init__(self, top: Any, name: str, layout: dict[str, int]) -> None:
        self.top, self.layout = top, layout
        self.valid, self.ready, self.payload = (top[name + end] for end in ("_valid_i", "_ready_o", "_i"))
        self.offers: dict[int, int] = {}
        assert len(self.payload) == SMS * sum(layout.values())
        self.drive()

    def drive(self) -> None:
        self.valid.value = sum(1 << sm for sm in self.offers)
        self.payload.value = sum(bits << sm * sum(self.layout.values()) for sm, bits in self.offers.items())

    async def send(self, sm: int, **fields: int) -> int:
        """Returns the cycle in which it was taken."""
        self.offers[sm] = pack(self.layout, **fields)
        self.drive()
        cycle = await until(self.top, self.ready, sm)
        del self.offers[sm]
        self.drive()
        return cycle


async def until(top: Any, flags: Any, sm: int) -> int:
    """Returns the next cycle in which an SM's flag is high."""
    while True:
        await RisingEdge(top.clk_i)
        if flags.value[sm] == 1:
            return int(top.time_i.value)


async def count_cycles(top: Any) -> None:
    for cycle in range(1 << 32):
        top.time_i.value = cycle
        await RisingEdge(top.clk_i)


@cocotb.test(timeout_time=1, timeout_unit="us")
async def both_blocks_wake_nine_cycles_after_the_last_arrival(top: Any) -> None:
    issue, command = Port(top, "issue", OPERATION), Port(top, "command", COMMAND)
    for unused in ("clock_gating_i", "word_valid_i", "psel_i", "penable_i", "stall_up_i", "stall_down_i", "rst_ni"):
        top[unused].value = 0
    Clock(top.clk_i, 1, "ns").start(start_high=False)
    cocotb.start_soon(count_cycles(top))
    await ClockCycles(top.clk_i, 2)
    top.rst_ni.value = 1

    async def run_block(sm: int) -> tuple[int, int]:
        await command.send(sm, kind=LAUNCH, rank=sm, cluster_size=SMS, group_size=1, warps=1, data=ALL_LANES)
        await until(top, top.event_valid_o, sm)
        await ClockCycles(top.clk_i, 1 + 20 * sm)
        arrived = await issue.send(sm, opcode=CLUSTER_ARRIVE, lanes=ALL_LANES)
        await until(top, top.wake_valid_o, sm)
        await issue.send(sm, opcode=CLUSTER_WAIT, lanes=ALL_LANES)
        return arrived, await until(top, top.wake_valid_o, sm)

    blocks = [cocotb.start_soon(run_block(sm)) for sm in range(SMS)]
    arrivals, wakes = zip(*[await block for block in blocks])
    assert set(wakes) == {max(arrivals) + 9}


if __name__ == "__main__":
    runner = get_runner("verilator")
    files = [RTL / name for name in (RTL / "cbar.f").read_text().splitlines() if name.endswith(".sv")]
    runner.build(sources=files, includes=[RTL], hdl_toplevel="cbar_top", defines=SIZES, parameters={"Sms": SMS},
                 build_args=["--assert"], timescale=("1ns", "1ps"))
    tests, failures = get_results(runner.test(test_module=Path(__file__).stem, hdl_toplevel="cbar_top"))
    sys.exit(0 if tests and not failures else 1)
