"""Reads a folder of RTL, and writes a copy with mutants in it."""
from pathlib import Path

from mutation.mutants import SELECTOR, Mutant, find_mutants, plant
from mutation.signals import Signals, read_signals
from mutation.syntax import RtlError
from rtl_files import source_files

FILE_LIST = "cbar.f"
# A faulty value need not be a member of its enumeration, or have the width of the right one.
WAIVERS = "/* verilator lint_off ENUMVALUE */ /* verilator lint_off WIDTH */ /* verilator lint_off LATCH */ "


class Design:
    def __init__(self, folder: Path) -> None:
        self.sources = {file.stem: file.read_text("utf-8") for file in source_files(folder)}
        self.headers = {file.name: file.read_text("utf-8") for file in folder.glob("*.svh")}
        self.signals = read_signals(folder / FILE_LIST)

    def mutants(self) -> list[Mutant]:
        found = []
        for module, text in self.sources.items():
            try:
                if not module.endswith("_checker"):
                    found += find_mutants(module, text, self.signals.get(module, Signals()))
            except RtlError as error:
                raise RtlError(f"{module}.sv: {error}") from error
        return found

    def write(self, folder: Path, numbers: dict[Mutant, int]) -> None:
        """Touches nothing if the copy is as it should be. Otherwise the file list is new, and the build follows it."""
        files = {"cbar_mutation.sv": SELECTOR}
        for module, text in self.sources.items():
            changes = {number: mutant.change for mutant, number in numbers.items() if mutant.module == module}
            files[f"{module}.sv"] = WAIVERS + plant(text, changes)
        files[FILE_LIST] = "".join(f"{name}\n" for name in ["+incdir+.", *files])
        files |= self.headers
        if all((folder / name).exists() and (folder / name).read_text("utf-8") == files[name] for name in files):
            return
        folder.mkdir(parents=True, exist_ok=True)
        (folder / FILE_LIST).unlink(missing_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text, "utf-8")
