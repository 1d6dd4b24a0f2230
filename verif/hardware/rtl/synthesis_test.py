"""The RTL passes lint at every kind of size, and Yosys makes gates of it without a latch."""
import shutil

from program_case import ROOT
from tool_case import ToolCase


class Synthesis(ToolCase):
    def test_lint_is_clean_at_the_smallest_the_largest_and_odd_sizes(self):
        for lanes, warps, slots, block_warps, sms in (8, 2, 2, 2, 1), (16, 7, 5, 3, 3), (64, 64, 32, 64, 16):
            with self.subTest(lanes=lanes):
                self.tool("verilator", "--lint-only", "-Wall", "--top-module", "cbar_top", "-F", ROOT / "rtl/cbar.f",
                          f"-DCBAR_LANES={lanes}", f"-DCBAR_WARPS={warps}", f"-DCBAR_SLOTS={slots}",
                          f"-DCBAR_BLOCK_WARPS={block_warps}", f"-GSms={sms}")

    def test_illegal_sizes_are_refused_by_name(self):
        for size, says in [("-DCBAR_LANES=24", "CBAR_LANES must be"), ("-DCBAR_WARPS=65", "CBAR_WARPS must be"),
                           ("-DCBAR_BLOCK_WARPS=1", "CBAR_BLOCK_WARPS must be"),
                           ("-DCBAR_SLOTS=33", "CBAR_SLOTS must be"), ("-GSms=17", "1 to 16 SMs")]:
            self.assertIn(says, self.tool("verilator", "--lint-only", "--top-module", "cbar_top", size,
                                          "-F", ROOT / "rtl/cbar.f", succeeds=False))

    def test_the_top_synthesizes_without_a_latch_and_its_tables_are_memories(self):
        report = self.tool(ROOT / "scripts/synth", "--size", "small")
        self.assertRegex(report, r"`cbar_top`\*\*( \| [1-9][\d,]+){4} \|")

    def test_a_latch_is_refused(self):
        changed = shutil.copytree(ROOT / "rtl", self.folder / "rtl")
        gate = changed / "cbar_clock_gate.sv"
        gate.write_text(gate.read_text().replace("always_ff @(negedge clk_i)", "always @* if (!clk_i)"))
        self.assertIn("Latch inferred", self.tool(ROOT / "scripts/synth", "--size", "small", "--rtl", changed,
                                                  succeeds=False))
