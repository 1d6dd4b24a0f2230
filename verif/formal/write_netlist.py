#!/usr/bin/env python3
"""Writes a folder that stands in for rtl/, in which the unit, the interconnect and the registers are Yosys's netlists.

usage: write_netlist.py RTL FOLDER LANES WARPS SLOTS BLOCK_WARPS SMS
"""

import re
import shutil
import sys
from pathlib import Path

from yosys_rtl import Size, read_design, run_yosys, source_files

# The engine reads the wires of the top, and the inspector uses the package's types.
KEPT = ["cbar_pkg.sv", "cbar_registers_pkg.sv", "cbar_clock_gate.sv", "cbar_top.sv"]

# The word-level half of synthesis. It keeps the hierarchy and the memories, which the inspector reads.
SYNTHESIS = """
    synth -nofsm -noalumacc -noshare -nordff -run coarse:fine
    delete cbar_top cbar_clock_gate
    write_verilog -noattr netlist.v
"""


def with_parameter(verilog: str, module: str, parameter: str) -> str:
    """Lets the top instantiate a module that Yosys has specialized and renamed."""
    header = rf"module \\\$paramod\S*\\{module}(\\\S+)? "
    return re.sub(header, f"module {module} #(parameter {parameter} = 0) ", verilog)


def main() -> None:
    rtl, folder = Path(sys.argv[1]), Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    run_yosys(read_design(source_files(rtl), Size(*map(int, sys.argv[3:]))) + SYNTHESIS, folder)
    netlist = with_parameter((folder / "netlist.v").read_text(), "cbar_interconnect", "Links")
    (folder / "netlist.v").write_text(with_parameter(netlist, "cbar_registers", "Sms"))
    for name in KEPT:
        shutil.copy(rtl / name, folder)
    (folder / "cbar.f").write_text("\n".join([*KEPT, "netlist.v", ""]))


if __name__ == "__main__":
    main()
