"""Reads cbar.f, the list of the design's files."""
from pathlib import Path


def source_files(rtl: Path) -> list[Path]:
    names = (line.split("//")[0].strip() for line in (rtl / "cbar.f").read_text("utf-8").splitlines())
    return [rtl / name for name in names if name.endswith((".sv", ".v"))]
