"""Whole programs, built by nvcc, print under cbar exec what they printed on an H100."""
import shutil
import subprocess
import unittest
from pathlib import Path

from program_case import ProgramCase

PROGRAMS = Path(__file__).resolve().parent / "programs"
PTX = ["-gencode", "arch=compute_90a,code=compute_90a"]


@unittest.skipUnless(shutil.which("nvcc"), "nvcc is not on PATH")
class Programs(ProgramCase):
    def build(self, source, *flags):
        subprocess.run(["nvcc", "-std=c++17", *flags, source, "-o", self.folder / "program"], check=True)
        return "./program"

    def test_each_program_prints_its_recording(self):
        for source in sorted(PROGRAMS.glob("*.cu")):
            with self.subTest(source.stem):
                run = self.cbar("exec", "--races", "--", self.build(source, "-cudart", "shared", *PTX))
                self.assertEqual(run.stdout, source.with_suffix(".txt").read_text())

    def test_a_static_runtime_is_told_how_to_build(self):
        source = self.write("static.cu", "int main() { return cudaDeviceSynchronize(); }")
        self.assert_says(self.cbar("exec", self.build(source, *PTX), status=2).stderr, "statically", "-cudart shared")

    def test_a_call_that_cbar_lacks_is_named(self):
        source = self.write("lacks.cu", "int main() { return cudaDestroyTextureObject(0); }")
        run = self.cbar("exec", self.build(source, "-cudart", "shared", *PTX), status=2)
        self.assert_says(run.stderr, "cudaDestroyTextureObject", "which cbar lacks")
