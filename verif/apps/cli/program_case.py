"""Runs the cbar program, which the variable CBAR names, in a scratch folder."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[3]
EXAMPLES = ROOT / "examples"
CORPUS = ROOT / "verif" / "silicon"

# The body of a kernel starts on line BODY_LINE, with %thread, %warp, %block and the pointer %out set.
BODY_LINE = 12
KERNEL = """.version 8.0
.target sm_90
.address_size 64
.extern .func cbar_group_sync();
.visible .entry k(.param .u64 out) {{
.shared .align 8 .b8 bars[32];
.reg .u32 %thread, %warp, %block, %r<4>; .reg .u64 %out, %d<2>; .reg .pred %p<3>;
ld.param.u64 %out, [out];
mov.u32 %thread, %tid.x;
shr.u32 %warp, %thread, 5;
mov.u32 %block, %ctaid.x;
{body}
ret;
}}
"""


class ProgramCase(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.write_bytes(text.encode())
        return path

    def cbar(self, *words: object, status: int = 0, **options: Any) -> "subprocess.CompletedProcess[str]":
        run = subprocess.run([os.environ["CBAR"], *map(str, words)], cwd=self.folder, capture_output=True, text=True,
                             timeout=120, **options)
        self.assertEqual(run.returncode, status, run.stdout + run.stderr)
        return run

    def report(self, *words: object, status: int = 0) -> Any:
        return json.loads(self.cbar("run", *words, "--json", "-", status=status).stdout)

    def kernel(self, body: str, grid: int = 1, block: int = 64) -> list[object]:
        """Writes a kernel, and gives the arguments that launch it."""
        self.write("k.ptx", KERNEL.format(body=body.strip()))
        return ["k.ptx", "--grid", grid, "--block", block, "--buffer", "out:u32:4", "--arg", "out"]

    def library_kernel(self, body: str, functions: str = "") -> list[object]:
        """Like `kernel`, with line information: file 1 is the user's k.cu, and file 2 a header of CUDA's."""
        launch = self.kernel(body)
        ptx = (self.folder / "k.ptx").read_text().replace(".visible", functions + ".visible")
        self.write("k.ptx", ptx + '.file 1 "k.cu"\n.file 2 "/cuda/include/library.h"\n')
        return launch

    def assert_says(self, text: str, *phrases: str) -> None:
        """The width of columns does not matter."""
        for phrase in phrases:
            self.assertTrue(phrase in " ".join(text.split()), f"'{phrase}' is not in:\n{text}")
