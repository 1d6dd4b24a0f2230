"""Types each cbar command of the manual's shell blocks into a shell, a page at a time."""
import os
import re
import subprocess
from pathlib import Path

from program_case import EXAMPLES, ROOT, ProgramCase

OWN_FILES = re.compile(r"\./gemm|my\.trace|--recover")  # These need something of the reader's.
FAULTY = re.compile(r"run examples/(hang|race)\.toml(?!.*repaired)")


def commands_of(page):
    blocks = "".join(re.findall(r"(?ms)^```sh\n(.*?)^```", page.read_text())).replace("\\\n", "")
    return [line for line in re.findall(r"(?m)^(?:build/bin/)?cbar .*", blocks) if not OWN_FILES.search(line)]


class Manual(ProgramCase):
    def test_every_command_ends_as_the_manual_says(self):
        programs = Path(os.environ["CBAR"]).parent
        for folder in ("build", "waves"):
            (self.folder / folder).mkdir()
        (self.folder / "build/bin").symlink_to(programs)
        (self.folder / "examples").symlink_to(EXAMPLES)
        self.cbar("run", EXAMPLES / "cluster_exchange.toml", "--vcd", "waves/cluster_exchange.vcd")  # As scripts/run.
        commands = [command for page in [EXAMPLES / "README.md", *sorted(ROOT.glob("docs/*.md"))]
                    for command in commands_of(page)]
        self.assertGreater(len(commands), 15)
        for command in commands:
            with self.subTest(command):
                run = subprocess.run(re.sub(r"--seeds \d+", "--seeds 2", command), shell=True, cwd=self.folder,
                                     env=os.environ | {"PATH": f"{programs}:{os.environ['PATH']}"}, text=True,
                                     capture_output=True, timeout=120)
                self.assertEqual(run.returncode, 1 if FAULTY.search(command) else 0, run.stderr)
