"""Programs print under cbar exec what they printed on an H100."""
import json
import sys
from pathlib import Path

from program_case import ProgramCase

PROGRAMS = Path(__file__).resolve().parent / "programs"

# What each bug of cluster_gemm is first reported as.
GEMM_BUGS = {"early-release": ("data_race", "a copy's write of", "races with a wgmma's read"),
             "no-proxy-fence": ("data_race", "a copy's read of", "fence.proxy.async"),
             "local-release": ("phase_overrun|data_race",),
             "short-count": ("phase_overrun|data_race",)}


class Recordings(ProgramCase):
    def assert_prints_its_recording(self, name, *options):
        run = self.cbar("exec", *options, "--", sys.executable, "-B", PROGRAMS / f"{name}.py")
        self.assertEqual(run.stdout.splitlines(), (PROGRAMS / f"{name}.txt").read_text().splitlines())

    def test_matrix_instructions_give_the_gpus_bits(self):
        self.assert_prints_its_recording("matrices", "--engine", "model")

    def test_tensor_copies_give_the_gpus_bytes(self):
        self.assert_prints_its_recording("tensors", "--races")

    def test_calls_beyond_their_limits_give_the_gpus_errors(self):
        self.assert_prints_its_recording("refusals", "--config", "h100", "--engine", "model")

    def test_a_pipelined_product_is_right_and_has_no_race(self):
        for options in ([], ["--engine", "tlm"], ["--engine", "model", "--schedule", "random", "--preempt-every", 500]):
            with self.subTest(options):
                self.assert_prints_its_recording("cluster_gemm", "--races", *options)

    def test_each_bug_of_the_product_is_reported(self):
        for bug, (kinds, *phrases) in GEMM_BUGS.items():
            with self.subTest(bug):
                run = self.cbar("exec", "--races", "--engine", "model", "--json", "report.json", "--", sys.executable,
                                "-B", PROGRAMS / "cluster_gemm.py", bug, status=1)
                self.assertRegex(json.loads((self.folder / "report.json").read_text())["faults"][0]["kind"], kinds)
                self.assert_says(run.stderr, *phrases)
