"""The plain testbench of docs/integration.md passes on the RTL in Verilator."""
from program_case import ROOT
from tool_case import SMALL_DEFINES, TESTBENCH, ToolCase

DESIGN = ["--top-module", "testbench", *SMALL_DEFINES, "-F", ROOT / "rtl/cbar.f"]


class Testbench(ToolCase):
    def test_it_passes_in_verilator_from_a_random_start(self):
        self.tool("verilator", "--binary", "--assert", "-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0", "--output-split", 0,
                  *DESIGN, TESTBENCH)
        self.assertIn("PASSED", self.tool("obj_dir/Vtestbench", "+verilator+rand+reset+2", "+verilator+seed+1"))

    def test_it_may_set_a_time_scale(self):
        self.assertEqual(self.tool("verilator", "--lint-only", "--timing", *DESIGN, self.timed_testbench()), "")
