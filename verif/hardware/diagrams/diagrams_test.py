"""The specification's pictures show what their sources say, and what the hardware does."""
import os
import shutil
import subprocess

from program_case import ROOT, ProgramCase


class Diagrams(ProgramCase):
    def problems(self, docs):
        command = [ROOT / "scripts/generate-diagrams", "--check", "--cbar", os.environ["CBAR"], "--docs", docs]
        run = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(run.returncode != 0, run.stderr != "")
        return run.stderr

    def problems_after(self, source, old, new):
        for folder in ("diagrams", "images"):
            (self.folder / folder).mkdir()
            for name in ("blocks", "warp", "exit"):
                shutil.copy(next((ROOT / "docs" / folder).glob(f"{name}.*")), self.folder / folder)
        self.write(f"diagrams/{source}", (self.folder / "diagrams" / source).read_text().replace(old, new))
        return self.problems(self.folder)

    def test_every_committed_picture_is_current(self):
        self.assertEqual(self.problems(ROOT / "docs"), "")

    def test_other_timing_makes_a_picture_stale(self):
        self.assertIn("exit.svg is stale", self.problems_after("exit.trace", "@103", "@104"))

    def test_other_text_makes_a_picture_stale(self):
        self.assertIn("blocks.svg is stale", self.problems_after("blocks.dot", "Warp sync", "Sync"))

    def test_a_block_must_be_a_module_of_the_rtl(self):
        self.assertIn("rtl has no module cbar_sink", self.problems_after("blocks.dot", "cbar_warp_sync", "cbar_sink"))

    def test_a_change_of_state_must_be_in_the_state_diagram(self):
        self.assertIn("goes from running to exited", self.problems_after("warp.dot", "running -> exited", "exited"))
