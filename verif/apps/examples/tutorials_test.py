"""Types the console blocks of docs/tutorials.md into a shell, and expects the output that they show."""
import os
import re
import subprocess
from pathlib import Path

from program_case import ROOT, ProgramCase

BUILD = Path(os.environ["CBAR_BUILD"])
SECTIONS = dict(text.split("\n", 1) for text in (ROOT / "docs/tutorials.md").read_text().split("\n## ")[1:])


class Tutorials(ProgramCase):
    def follow(self, title, cbar):
        links = {"examples": ROOT / "examples", "build/tb": BUILD / "tb", "build/bin/cbar": cbar,
                 "build/bin/cbar-cosim": BUILD / "bin/cbar-cosim"}
        (self.folder / "build/bin").mkdir(parents=True)
        for name, target in links.items():
            (self.folder / name).symlink_to(target)
        blocks = "".join(re.findall(r"(?s)```console\n(.*?)```", SECTIONS[title])).replace("\\\n", "")
        steps = re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", blocks)
        self.assertTrue(steps)
        for command, shown in steps:
            output = subprocess.run(command, shell=True, cwd=self.folder, text=True, timeout=300,
                                    stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
            pattern = ".*".join(re.escape(part.strip()) for part in shown.split("..."))
            self.assertTrue(re.fullmatch(pattern, output.strip(), re.DOTALL), f"{command} prints:\n{output}")

    def test_the_designers_bug_is_found(self):
        title = "Change the RTL and find the bug"
        plant = re.search(r"(?m)^cp .*\nsed .*", SECTIONS[title])[0]
        (self.folder / "rtl").symlink_to(ROOT / "rtl")
        subprocess.run(plant.replace(" rtl ", " rtl/ "), shell=True, cwd=self.folder, check=True)
        built = BUILD / "verif/hardware/rtl/early_release/cbar_named_barriers.sv"
        self.assertEqual((self.folder / "my_rtl" / built.name).read_text(), built.read_text())
        self.follow(title, BUILD / "tests/cbar-early-release")

    def test_the_hang_and_the_race_are_explained(self):
        self.follow("Find why a kernel hangs, and why another races", os.environ["CBAR"])

    def test_gdb_shows_the_missing_warp(self):
        self.follow("Debug a driver under GDB", os.environ["CBAR"])
