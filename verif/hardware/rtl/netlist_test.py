"""What slang, Yosys and Icarus make of the RTL. scripts/test-netlists runs this, since it needs more than Debian has."""
import shutil

from program_case import ROOT
from tool_case import SMALL_DEFINES, TESTBENCH, ToolCase
from yosys_rtl import eda_folder

EXPORT = [ROOT / "scripts/export-verilog", "--lanes", 8, "--warps", 4, "--slots", 2, "--block-warps", 4, "--sms", 2]
SYNTH = [ROOT / "scripts/synth", "--size", "small", "--preset", "default", "--module", "interconnect", "--out", "synth"]


class Tools(ToolCase):
    def test_slang_has_no_warning_with_or_without_a_time_scale(self):
        slang = [eda_folder() / "slang", "-Werror", "-F", ROOT / "rtl/cbar.f"]
        self.tool(*slang, TESTBENCH)
        self.tool(*slang, "--timescale", "1ns/1ps", self.timed_testbench())

    def test_the_export_is_verilog_2005_and_passes_in_icarus_from_an_unknown_start(self):
        self.tool(*EXPORT, "cbar.v")
        self.tool("iverilog", "-g2005", "-t", "null", "cbar.v")
        self.tool("iverilog", "-g2012", "-o", "testbench", *SMALL_DEFINES, ROOT / "rtl/cbar_pkg.sv", "cbar.v", TESTBENCH)
        self.assertIn("PASSED", self.tool("vvp", "testbench"))

    def test_the_export_refuses_a_block_larger_than_an_sm(self):
        self.assertIn("at most --warps", self.tool(*EXPORT, "--block-warps", 5, "cbar.v", succeeds=False))
        self.assertFalse((self.folder / "cbar.v").exists())

    def test_synthesis_reports_cells_memories_and_a_period(self):
        self.assertRegex(self.tool(*SYNTH), r"`cbar_interconnect` \| 0\.\d*[1-9]\d*( \| [1-9][\d,.]+){4} \|")

    def test_a_latch_is_refused(self):
        changed = shutil.copytree(ROOT / "rtl", self.folder / "rtl")
        arbiter = changed / "cbar_round_robin.sv"
        arbiter.write_text(arbiter.read_text().replace("always_ff @(posedge clk_i)", "always_latch"))
        self.assertIn("latch", self.tool(*SYNTH, "--rtl", changed, succeeds=False))
