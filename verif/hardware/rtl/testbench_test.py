"""The plain testbench of docs/integration.md passes on the RTL in Verilator, and on its export in Icarus."""
from program_case import EXAMPLES, ROOT
from tool_case import ToolCase

TESTBENCH = EXAMPLES / "rtl_testbench/testbench.sv"
DEFINES = ["-DCBAR_LANES=8", "-DCBAR_WARPS=4", "-DCBAR_SLOTS=2", "-DCBAR_BLOCK_WARPS=4"]
EXPORT = [ROOT / "scripts/export-verilog", "--lanes", 8, "--warps", 4, "--slots", 2, "--block-warps", 4, "--sms", 2]


class Testbench(ToolCase):
    def test_it_passes_in_verilator_from_a_random_start(self):
        self.tool("verilator", "--binary", "--assert", "-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0", "--output-split", 0,
                  "--top-module", "testbench", *DEFINES, "-F", ROOT / "rtl/cbar.f", TESTBENCH)
        self.assertIn("PASSED", self.tool("obj_dir/Vtestbench", "+verilator+rand+reset+2", "+verilator+seed+1"))

    def test_the_export_is_verilog_2005_and_passes_in_icarus_from_an_unknown_start(self):
        self.tool(*EXPORT, "cbar.v")
        self.tool("iverilog", "-g2005", "-t", "null", "cbar.v")
        self.tool("iverilog", "-g2012", "-o", "testbench", *DEFINES, ROOT / "rtl/cbar_pkg.sv", "cbar.v", TESTBENCH)
        self.assertIn("PASSED", self.tool("vvp", "testbench"))

    def test_the_export_refuses_a_block_larger_than_an_sm(self):
        self.assertIn("at most --warps", self.tool(*EXPORT, "--block-warps", 5, "cbar.v", succeeds=False))
        self.assertFalse((self.folder / "cbar.v").exists())
