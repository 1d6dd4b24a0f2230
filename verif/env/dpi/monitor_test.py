"""The verification IP in a plain `verilator --binary` testbench. CBAR names libcbar_dpi."""
import os
import shutil
from pathlib import Path

from program_case import ROOT
from tool_case import SMALL_DEFINES, TESTBENCH, ToolCase

LIBRARY = Path(os.environ["CBAR"])
BENCH = [TESTBENCH, TESTBENCH.with_name("checkers.sv")]


class Monitor(ToolCase):
    def build(self, *more):
        self.tool("verilator", "--binary", "-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0", "--output-split", 0,
                  "--top-module", "testbench", *SMALL_DEFINES, "-F", "rtl/cbar.f", "-F", ROOT / "tb/env/dpi/cbar_dpi.f",
                  *BENCH, *more, "--assert", "-LDFLAGS", f"-L{LIBRARY.parent} -Wl,-rpath,{LIBRARY.parent} -lcbar_dpi")

    def simulate(self, *words, succeeds=True):
        return self.tool("obj_dir/Vtestbench", "+verilator+rand+reset+2", "+verilator+seed+1", *words,
                         succeeds=succeeds)

    # One test, so that the second build reuses Verilator's runtime.
    def test_it_passes_the_rtl_and_catches_mistakes_of_the_sm_and_a_planted_bug(self):
        shutil.copytree(ROOT / "rtl", self.folder / "rtl")
        self.build(Path(__file__).with_name("watchers.sv"))
        self.assert_says(self.simulate("+cbar_coverage=hits.tsv"), "PASSED", "predicted a wake with result 6")
        hits = dict(line.split("\t") for line in (self.folder / "hits.tsv").read_text().splitlines())
        self.assertEqual((hits["operation.red_popc.all_lanes"], hits["operation.red_and.all_lanes"]), ("1", "0"))

        self.assert_says(self.simulate("+wrong_slot", succeeds=False), "u_mistaken.u_checker.sm_issues_while_running")
        self.assert_says(self.simulate("+wrong_time", succeeds=False), "u_mistaken.sm_counts_every_cycle")

        self.tool("cmake", f"-DFROM={ROOT / 'rtl'}", "-DTO=rtl", "-P", ROOT / "verif/hardware/rtl/release_early.cmake")
        self.build()
        self.assert_says(self.simulate("+verilator+error+limit+2", succeeds=False),
                         "u_monitor: predictor: cycle", "wake is {warps=0x1", "woken early")
