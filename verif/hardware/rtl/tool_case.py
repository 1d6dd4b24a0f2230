"""Runs the tools that take the RTL alone, in a scratch folder."""
import os
import subprocess
from pathlib import Path

from program_case import EXAMPLES, ProgramCase

TESTBENCH = EXAMPLES / "rtl_testbench/testbench.sv"
SMALL_DEFINES = ["-DCBAR_LANES=8", "-DCBAR_WARPS=4", "-DCBAR_SLOTS=2", "-DCBAR_BLOCK_WARPS=4"]
VECTOR_SIZES = {"lanes": 8, "warps": 6, "slots": 3, "block_warps": 4}
VECTOR_DEFINES = [f"-DCBAR_{name.upper()}={size}" for name, size in VECTOR_SIZES.items()]


class ToolCase(ProgramCase):
    def tool(self, *words: object, succeeds: bool = True) -> str:
        run = subprocess.run([str(word) for word in words], cwd=self.folder, stdout=subprocess.PIPE,
                             stderr=subprocess.STDOUT, text=True, check=False)
        self.assertEqual(run.returncode == 0, succeeds, run.stdout)
        return run.stdout

    def write_vectors(self, seed: int, operations: int, options: str = "") -> None:
        sizes = " ".join(f"{name}={size}" for name, size in VECTOR_SIZES.items())
        with (self.folder / "vectors").open("w") as vectors:
            subprocess.run([os.environ["CBAR"], str(seed), str(operations), f"hardware sms=2 {sizes} {options}"],
                           stdout=vectors, check=True)

    def timed_testbench(self) -> Path:
        copy = self.folder / "testbench.sv"
        copy.write_text("`timescale 1ns/1ps\n" + TESTBENCH.read_text())
        return copy
