"""Reads verif/formal/proofs.toml, which explains the fields."""

import fnmatch
import re
import sys
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from rtl_files import source_files
from yosys_rtl import ROOT

FOLDER = ROOT / "verif/formal"
INHERITED = ["top", "properties", "cut", "one_row", "induction", "assumes", "proves"]
BUG_FIELDS = ["module", "right", "wrong", "breaks"]


@dataclass(frozen=True)
class Bug:
    module: str
    right: str
    wrong: str
    breaks: str
    is_deep: bool


@dataclass(frozen=True)
class Proof:
    name: str
    top: str
    proves: list[str]
    bugs: list[Bug]
    covers: list[str] = field(default_factory=list)
    deep_covers: list[str] = field(default_factory=list)
    sizes: dict[str, int] = field(default_factory=dict)
    parameters: dict[str, int] = field(default_factory=dict)
    properties: list[str] = field(default_factory=list)
    assumes: list[str] = field(default_factory=list)
    cut: list[str] = field(default_factory=list)
    one_row: list[str] = field(default_factory=list)
    may_change: list[str] | None = None
    induction: int = 0
    depth: int = 0
    quick: bool = False
    slow: bool = False

    @property
    def labels(self) -> list[str]:
        return self.proves + self.covers + self.deep_covers


def labels_in(file: Path) -> set[str]:
    return set(re.findall(r"(\w+): (?:assert|cover) \(", file.read_text()))


def read_proofs() -> dict[str, Proof]:
    proofs = {}
    tables = tomllib.loads((FOLDER / "proofs.toml").read_text())
    for name, own in tables.items():
        table = {key: tables[own["like"]][key] for key in INHERITED if key in tables.get(own.get("like"), {})} | own
        bugs = [Bug(**dict(zip(BUG_FIELDS, bug, strict=True)), is_deep=key == "deep_bugs")
                for key in ("bugs", "deep_bugs") for bug in table.pop(key, [])]
        table.pop("like", None)
        proofs[name] = Proof(name, bugs=bugs, **table)
    if not all(proof.bugs and proof.covers + proof.deep_covers for proof in proofs.values()):
        sys.exit("proofs.toml: every proof needs a cover and a bug")
    return proofs


def loose_ends(proofs: list[Proof], rtl: Path) -> list[str]:
    """Assumptions that nothing justifies, and properties that no proof uses."""
    proved = {label for proof in proofs for label in proof.labels}
    written = {label for file in [*FOLDER.glob("*.sv"), *source_files(rtl)] for label in labels_in(file)}
    assumed = {label for proof in proofs for pattern in proof.assumes for label in fnmatch.filter(written, pattern)}
    ours = {label for file in FOLDER.glob("*.sv") for label in labels_in(file)}
    return ([f"{label} is assumed, but no proof proves it" for label in sorted(assumed - proved)
             if not label.startswith(("sm_", "setup_"))] +
            [f"{label} is in no proof" for label in sorted(ours - proved - assumed)
             if not label.startswith(("lemma_", "power_up"))])
