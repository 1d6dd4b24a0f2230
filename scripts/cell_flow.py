"""Maps a module to the OSU 0.18 um cell library with Yosys and ABC, and times it with OpenSTA."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from yosys_rtl import run_yosys

LIBRARY = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")
RAM_ACCESS_NS = 1.0  # From the clock to the read data.
RAM_SETUP_NS = 0.3   # Of every input.
DRIVER, LOAD_PF = "BUFX2", 0.02  # At each port of the module or of a RAM.
CLOCK_NS = 100       # Any period will do: a path's length is this less its slack.

# From read_slang's netlist to cells. Only cbar_ram is a memory, and it stays a black box, as it would be a macro.
MAPPING = f"""
    read_liberty -lib {LIBRARY}
    opt_expr; opt_clean; check -assert
    memory_collect; memory_map; opt -nodffe -nosdff; wreduce; peepopt; opt_clean; alumacc; opt -fast -nodffe -nosdff
    techmap -map +/techmap.v -map +/choices/sklansky.v; opt -fast
    dfflibmap -liberty {LIBRARY}
    rename -wire -suffix _reg t:DFF*
    abc -liberty {LIBRARY} -constr ports.constr -script +strash;&get,-n;&dch;&nf;&put;topo;buffer,-p,-N,8;upsize;dnsize
    opt_clean -purge
"""

# For timing, the pins of each RAM become ports of the module.
MEASURING = f"""
    tee -q -o cells.json stat -json -liberty {LIBRARY}
    tee -q -o rams.txt dump t:cbar_ram
    expose -evert -sep _RAM_ t:cbar_ram
    rename -enumerate; splitnets; opt_clean -purge
    write_verilog -noattr -noexpr -nohex -nodec -simple-lhs timed.v
"""

TIMING = f"""
    read_liberty {LIBRARY}
    read_verilog timed.v
    link_design $top
    create_clock -name clk -period {CLOCK_NS} [get_ports clk_i]
    foreach port [all_inputs] {{
      set name [get_full_name $port]
      if {{$name == "clk_i"}} continue
      set_input_delay -clock clk [expr {{[string match *_RAM_* $name] ? {RAM_ACCESS_NS} : 0}}] $port
      set_driving_cell -lib_cell {DRIVER} $port
    }}
    foreach port [all_outputs] {{
      set name [get_full_name $port]
      if {{[string match *_RAM_clk_i $name]}} continue
      set_output_delay -clock clk [expr {{[string match *_RAM_* $name] ? {RAM_SETUP_NS} : 0}}] $port
      set_load {LOAD_PF} $port
    }}
    report_checks -format end -group_count 1000000 -digits 3 > ends.txt
    report_checks -digits 3 -fields {{fanout}} > path.txt
"""


@dataclass(frozen=True)
class Cost:
    area: float  # Of the cells, in square micrometres.
    flip_flops: int
    ram_bits: int
    period: float  # In nanoseconds.
    ends: dict[str, float]  # The longest path to each register, RAM pin and output.


def run_sta(script: str, folder: Path) -> str:
    (folder / "script.tcl").write_text(script)
    log = subprocess.run(["sta", "-no_splash", "-exit", "script.tcl"], cwd=folder, stdout=subprocess.PIPE,
                         stderr=subprocess.STDOUT, text=True, check=False).stdout
    if "Error" in log:  # It exits with 0 whatever happens.
        sys.exit(f"OpenSTA found problems:\n{log}")
    return log


def map_to_cells(read: str, folder: Path, then: str) -> None:
    """`read` is the command that elaborates the module, and `then` has commands for the mapped netlist."""
    (folder / "ports.constr").write_text(f"set_driving_cell {DRIVER}\nset_load {LOAD_PF * 1000}\n")
    run_yosys(f"{read} --blackboxed-module cbar_ram\nselect -assert-none t:$*latch*\n{MAPPING}{then}", folder)


def measure(read: str, top: str, folder: Path) -> Cost:
    map_to_cells(read, folder, MEASURING)
    run_sta(f"set top {top}\n{TIMING}", folder)
    ends: dict[str, float] = {}
    for end, slack in re.findall(r"^(\S+) \(\w+\) .* (\S+) \(MET\)", (folder / "ends.txt").read_text(), re.M):
        ends.setdefault(re.sub(r"\\|\[\d+\\?\]|_reg.*", "", end).replace("_RAM_", "."), CLOCK_NS - float(slack))
    cells = json.loads((folder / "cells.json").read_text())["design"]
    rams = re.findall(r"Width (\d+)\s+parameter \S+Depth (\d+)", (folder / "rams.txt").read_text())
    return Cost(area=cells["area"],
                flip_flops=sum(count for kind, count in cells["num_cells_by_type"].items() if "DFF" in kind),
                ram_bits=sum(int(width) * int(depth) for width, depth in rams), period=max(ends.values()), ends=ends)


def fan_out_of_four(folder: Path) -> float:
    """The delay of an inverter that drives four like it, in nanoseconds: the mean of two in the middle of a chain."""
    nets = "".join(f"wire n{stage};\n" for stage in range(1, 6))
    cells = "".join(f"INVX1 i{stage}_{load} (.A(n{stage}), .Y({f'n{stage + 1}' if load == 0 else ''}));\n"
                    for stage in range(6) for load in range(4))
    (folder / "chain.v").write_text(
        f"module chain (n0, n6);\ninput n0;\noutput n6;\n{nets}{cells}endmodule\n")
    log = run_sta(f"read_liberty {LIBRARY}\nread_verilog chain.v\nlink_design chain\n"
                  "report_checks -unconstrained -from n0 -to n6 -digits 4", folder)
    falling, rising = re.findall(r"^ *(\S+) +\S+ [v^] i[23]_0/Y", log, re.M)
    return (float(falling) + float(rising)) / 2
