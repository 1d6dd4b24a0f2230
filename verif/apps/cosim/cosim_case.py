"""Runs cbar-cosim as its users do. CTest passes the paths in the environment."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAM = os.environ["CBAR_COSIM"]
SCENARIOS = Path(os.environ["CBAR_SCENARIOS"]).read_bytes()
ENGINES = ["tlm", "model", "rtl", "lockstep"]
PLACEHOLDER = b"the name of the scenario".ljust(32, b"\0")


class CosimTest(unittest.TestCase):
    program = PROGRAM

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" with space")))

    def cosim(self, *arguments):
        return subprocess.run([self.program, *arguments], capture_output=True, text=True, errors="replace",
                              timeout=120, cwd=self.folder)

    def firmware(self, contents):
        (self.folder / "firmware.elf").write_bytes(contents)
        return "firmware.elf"

    def scenario_firmware(self, name):
        self.assertEqual(SCENARIOS.count(PLACEHOLDER), 1)
        return self.firmware(SCENARIOS.replace(PLACEHOLDER, name.encode().ljust(32, b"\0")))

    def scenario(self, name, *arguments):
        return self.cosim(self.scenario_firmware(name), "--ptx", HERE / "kernels.ptx", "--json", "report.json",
                          *arguments)

    def report(self):
        return json.loads((self.folder / "report.json").read_text())

    def expect(self, name, lines, engines=("tlm", "lockstep")):
        for engine in engines:
            with self.subTest(engine):
                run = self.scenario(name, "--engine", engine)
                self.assertEqual((run.returncode, run.stdout.splitlines()), (0, lines), run.stderr)
        return run
