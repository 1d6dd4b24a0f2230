"""Runs the tools that take the RTL alone, in a scratch folder."""
import subprocess

from program_case import ProgramCase


class ToolCase(ProgramCase):
    def tool(self, *words: object, succeeds: bool = True) -> str:
        run = subprocess.run([str(word) for word in words], cwd=self.folder, stdout=subprocess.PIPE,
                             stderr=subprocess.STDOUT, text=True, check=False)
        self.assertEqual(run.returncode == 0, succeeds, run.stdout)
        return run.stdout
