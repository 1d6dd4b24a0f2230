"""Parity, PPROT and the test enable, on the model's vectors. CBAR is cbar-vectors."""
import itertools
from pathlib import Path

from program_case import ROOT
from tool_case import VECTOR_DEFINES, ToolCase

HERE = Path(__file__).resolve().parent
DESIGN = "cbar_top #(.Sms(2), .HasParity(1), .SyncMasks(4), .PrivilegedOnly(1), .SecureOnly(1))"
RAMS = {"u_placements", "u_live_lanes.u_rows", "u_lane_gather.u_rows", "u_lanes", "u_masks.u_masks", "u_kinds",
        "u_pointers", "u_named_barriers.u_rounds", "u_open", "u_totals.u_rows", "u_cluster_barrier.u_rounds",
        "u_parked_waits.u_rows", "u_entries"}


class ExtendedPorts(ToolCase):
    def test_a_flipped_bit_in_any_ram_halts_its_part_before_any_output_is_wrong(self):
        self.tool("verilator", "--binary", "-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0", "--output-split", 0,
                  "-Wno-MULTIDRIVEN", "-Wno-WIDTH", "--top-module", "vector_bench", "-DCBAR_EXTENDED_PORTS",
                  f"-DDESIGN={DESIGN}", *VECTOR_DEFINES, f"-I{HERE}", "-F", ROOT / "rtl/cbar.f",
                  HERE / "vector_bench.sv", HERE / "ram_upset.sv")
        bench = ["obj_dir/Vvector_bench", "+verilator+rand+reset+2"]
        halts = dict.fromkeys(RAMS, 0)
        for seed in range(1, 7):
            self.write_vectors(seed, 2500, "sync_masks=4")
            if seed == 1:  # Without an upset there is no error, and the run goes on to PPROT and the test enable.
                self.assertIn("PASSED", self.tool(*bench, "+verilator+seed+1"))
            for every, ram in itertools.product((2, 10), RAMS):
                if halts[ram] < 2:
                    log = self.tool(*bench, f"+verilator+seed+{seed}", f"+upset={every}", f"+only={ram}")
                    self.assertRegex(log, "HALTED|PASSED")
                    halts[ram] += "HALTED" in log
        self.assertEqual([ram for ram in RAMS if halts[ram] == 0], [])
