"""Runs the checks on one mutant, until the first of them fails."""
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from mutation.mutants import VARIABLE

UNMUTATED = 0
UNMET_EXPECTATION, DISAGREEMENT = 1, 3


class CheckError(Exception):
    """A check could not be made, which says nothing about the mutant."""


@dataclass(frozen=True)
class Checks:
    program: Path
    traces: list[Path]
    seeds: int

    def fails(self, number: int, arguments: list[str]) -> bool:
        environment = {**os.environ, VARIABLE: str(number)}
        run = subprocess.run([self.program, *arguments], env=environment, capture_output=True, text=True, check=False)
        if run.returncode not in (0, UNMET_EXPECTATION, DISAGREEMENT):
            raise CheckError(f"{VARIABLE}={number} {self.program} {' '.join(arguments)} ended with status "
                             f"{run.returncode}:\n{run.stderr}")
        return run.returncode != 0

    def first_failure(self, number: int) -> str | None:
        for trace in self.traces:
            if self.fails(number, ["replay", str(trace)]):
                return trace.name
        with tempfile.TemporaryDirectory(prefix="cbar-mutant-") as out:
            for seed in range(1, self.seeds + 1):
                if self.fails(number, ["regress", "--first-seed", str(seed), "--seeds", "1", "--shrink", "0",
                                       "--out", out]):
                    return f"seed {seed}"
        return None
