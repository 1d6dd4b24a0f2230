"""What slang, Yosys and Icarus make of the RTL. scripts/test-netlists runs this: it needs more than Debian has."""
import re
import shutil
from pathlib import Path

from cell_flow import LIBRARY, map_to_cells
from program_case import ROOT
from rtl_files import source_files
from tool_case import SMALL_DEFINES, TESTBENCH, VECTOR_DEFINES, VECTOR_SIZES, ToolCase
from yosys_rtl import PRESETS, eda_folder, parameter_name, read_design, run_yosys

EXPORT = [ROOT / "scripts/export-verilog", "--lanes", 8, "--warps", 4, "--slots", 2, "--block-warps", 4, "--sms", 2]
SYNTH = [ROOT / "scripts/synth", "--size", "small", "--preset", "default", "--module", "interconnect", "--out", "synth"]
RANDOM_START = """
  initial #1 for (int row = 0; row < 2 * Depth; row++) rows_q[row] = {8{$random}};
  initial #1 read_data_o = {8{$random}};
endmodule"""


class Tools(ToolCase):
    def test_slang_has_no_warning_with_or_without_a_time_scale(self):
        slang = [eda_folder() / "slang", "-Werror", "-F", ROOT / "rtl/cbar.f"]
        self.tool(*slang, TESTBENCH)
        self.tool(*slang, "-DCBAR_EXTENDED_PORTS", "-GHasParity=1'b1", "-GSyncMasks=4", "-GUpStages=64'h12")
        self.tool(*slang, "--timescale", "1ns/1ps", self.timed_testbench())

    def test_the_export_is_verilog_2005_and_passes_in_icarus_from_an_unknown_start(self):
        self.tool(*EXPORT, "cbar.v")
        self.tool("iverilog", "-g2005", "-t", "null", "cbar.v")
        self.tool("iverilog", "-g2012", "-o", "bench", *SMALL_DEFINES, ROOT / "rtl/cbar_pkg.sv", "cbar.v", TESTBENCH)
        self.assertIn("PASSED", self.tool("vvp", "bench"))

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


class AgainstTheModel(ToolCase):
    """CBAR is cbar-vectors."""

    def compile_bench(self, *sources):
        self.tool("iverilog", "-g2012", "-o", "bench", "-s", "vector_bench", "-DDESIGN=cbar_top", *VECTOR_DEFINES,
                  ROOT / "rtl/cbar_pkg.sv", *sources, Path(__file__).with_name("vector_bench.sv"))

    def run_bench(self, seed, operations, options=""):
        self.write_vectors(seed, operations, options)
        summary = re.search(r"PASSED: \d+ cycles, (\d+) with a wake", self.tool("vvp", "-n", "bench"))
        self.assertGreater(int(summary[1]), operations // 10)
        print(summary[0])

    def export(self, *options):
        sizes = [f"--{name.replace('_', '-')}={size}" for name, size in VECTOR_SIZES.items()]
        self.tool(ROOT / "scripts/export-verilog", "--sms", 2, *sizes, *options, "cbar.v")
        self.compile_bench("cbar.v")

    def test_no_unknown_of_a_ram_or_a_flip_flop_reaches_an_output(self):
        self.export()
        for seed in 1, 2:
            self.run_bench(seed, 1500)

    def test_nor_with_the_compact_preset_and_link_stages(self):
        self.export("--preset", "compact", "--set", "UpStages=0x20", "--set", "DownStages=0x13")
        self.run_bench(4, 1500, "input_queues=0 queue_depth=2 sync_masks=4 up_stages=0x20 down_stages=0x13")

    def test_the_netlist_of_cells_agrees_in_every_cycle(self):
        sizes = {parameter_name(name): size for name, size in VECTOR_SIZES.items()}
        read = read_design(source_files(ROOT / "rtl"), "cbar_top", sizes | PRESETS["small"] | {"Sms": 2}, self.folder)
        map_to_cells(read, self.folder, "splitnets; opt_clean -purge; write_verilog -noattr mapped.v")
        run_yosys(f"read_liberty -ignore_miss_func {LIBRARY}; write_verilog -noattr cells.v", self.folder)
        # Gates spread an unknown that cannot matter, so all storage starts at random: after the edge that the clock's
        # first value makes, and in the rows that a random address may name beyond a RAM's end.
        cells = self.folder / "cells.v"
        cells.write_text(re.sub(r"reg (\S+ ?);", r"\g<0> initial #1 \1 = $random;", cells.read_text()))
        ram = (ROOT / "rtl/cbar_ram.sv").read_text().replace("rows_q [Depth]", "rows_q [2*Depth]")
        (self.folder / "ram.sv").write_text(ram.replace("endmodule", RANDOM_START))
        self.compile_bench("mapped.v", "cells.v", "ram.sv")
        self.run_bench(5, 400, "mbarriers=0 warp_sync=0 groups=0 contexts=0 snapshots=0 input_queues=0 queue_depth=2")
