"""The RTL passes lint at every kind of size, refuses the illegal ones, and documents its ports."""
import re

from program_case import ROOT
from tool_case import ToolCase

LINT = ["verilator", "--lint-only", "-F", ROOT / "rtl/cbar.f"]

# A top of its own sizes beside one of the defaults. A port of the wrong width is a warning, and so fails.
TWO_SIZES = """
/* verilator lint_off PINMISSING */
module chip (output logic [2*(6+8+32)-1:0] small_wake_o, output logic [64+32+32-1:0] default_wake_o);
  cbar_top #(.Sms(2), .Lanes(8), .Warps(6), .Slots(3), .BlockWarps(4)) u_small (.wake_o(small_wake_o));
  cbar_top #(1) u_default (.wake_o(default_wake_o));
endmodule
"""


class Elaboration(ToolCase):
    def test_lint_is_clean_at_the_smallest_the_largest_and_odd_sizes(self):
        for lanes, warps, slots, block_warps, sms in (8, 2, 2, 2, 1), (16, 7, 5, 3, 3), (64, 64, 32, 64, 16):
            with self.subTest(lanes=lanes):
                self.tool(*LINT, "-Wall", "--top-module", "cbar_top", f"-DCBAR_LANES={lanes}", f"-DCBAR_WARPS={warps}",
                          f"-DCBAR_SLOTS={slots}", f"-DCBAR_BLOCK_WARPS={block_warps}", f"-GSms={sms}")

    def test_two_sizes_stand_in_one_chip(self):
        (self.folder / "chip.sv").write_text(TWO_SIZES)
        self.tool(*LINT, "-Wall", "--top-module", "chip", "chip.sv")

    def test_illegal_sizes_are_refused_by_name(self):
        for size, says in [("-DCBAR_LANES=24", "CBAR_LANES must be"), ("-GLanes=24", "Lanes or"),
                           ("-DCBAR_WARPS=65", "CBAR_WARPS must be"), ("-GBlockWarps=1", "CBAR_BLOCK_WARPS must be"),
                           ("-DCBAR_SLOTS=33", "CBAR_SLOTS must be"), ("-GRanks=12", "CBAR_RANKS must be"),
                           ("-GBarriers=3", "CBAR_BARRIERS must be"), ("-GSms=17", "1 to 16 SMs")]:
            self.assertIn(says, self.tool(*LINT, "--top-module", "cbar_top", "-GSms=1", size, succeeds=False))

    def test_every_port_and_parameter_has_a_comment(self):
        declarations = [line for file in (ROOT / "rtl").glob("*.sv*") for line in file.read_text().splitlines()
                        if re.match(r"( {2})?(input|output|parameter) ", line)]
        self.assertGreater(len(declarations), 400)
        self.assertEqual([line for line in declarations if "//" not in line], [])
