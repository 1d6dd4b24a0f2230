"""Reads verif/formal/proofs.toml, which explains the fields."""

import fnmatch
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from yosys_rtl import ROOT, source_files

FOLDER = ROOT / "verif/formal"


@dataclass(frozen=True)
class Bug:
    module: str
    right: str
    wrong: str
    breaks: str


@dataclass(frozen=True)
class Proof:
    name: str
    top: str
    sizes: dict[str, int]
    proves: list[str]
    covers: list[str]
    bug: Bug
    parameters: dict[str, int] = field(default_factory=dict)
    properties: list[str] = field(default_factory=list)
    assumes: list[str] = field(default_factory=list)
    cut: list[str] = field(default_factory=list)
    may_change: list[str] | None = None
    cycles: int | None = None
    quick: bool = False


def labels_in(file: Path) -> set[str]:
    return set(re.findall(r"(\w+): (?:assert|cover) \(", file.read_text()))


def read_proofs() -> dict[str, Proof]:
    tables = tomllib.loads((FOLDER / "proofs.toml").read_text())
    return {name: Proof(name, bug=Bug(**table.pop("bug")), **table) for name, table in tables.items()}


def loose_ends(proofs: list[Proof], rtl: Path) -> list[str]:
    """Assumptions that nothing justifies, and properties that no proof uses."""
    proved = {label for proof in proofs for label in proof.proves + proof.covers}
    written = {label for file in [*FOLDER.glob("*.sv"), *source_files(rtl)] for label in labels_in(file)}
    assumed = {label for proof in proofs for pattern in proof.assumes for label in fnmatch.filter(written, pattern)}
    ours = {label for file in FOLDER.glob("*.sv") for label in labels_in(file)}
    return ([f"{label} is assumed, but no proof proves it" for label in sorted(assumed - proved)
             if not label.startswith(("sm_", "setup_"))] +
            [f"{label} is in no proof" for label in sorted(ours - proved - assumed)])
