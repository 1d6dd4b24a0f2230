"""Reads the RTL into Yosys at a chosen size. scripts/synth and scripts/export-verilog build on this."""

import argparse
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Size:
    lanes: int = 32
    warps: int = 64
    slots: int = 32
    block_warps: int = 32
    sms: int = 4


def rtl_folder(text: str) -> Path:
    if not (Path(text) / "cbar.f").is_file():
        raise argparse.ArgumentTypeError(f"{text} has no cbar.f")
    return Path(text).resolve()


def add_rtl_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rtl", type=rtl_folder, default=ROOT / "rtl", metavar="FOLDER", help="a changed copy of rtl/")


def source_files(rtl: Path) -> list[Path]:
    names = (line.split("//")[0].strip() for line in (rtl / "cbar.f").read_text().splitlines())
    return [rtl / name for name in names if name]


def read_design(files: list[Path], size: Size) -> str:
    """The Yosys commands that elaborate cbar_top."""
    defines = (f"-DCBAR_LANES={size.lanes} -DCBAR_WARPS={size.warps} -DCBAR_SLOTS={size.slots} "
               f"-DCBAR_BLOCK_WARPS={size.block_warps}")
    sources = " ".join(f'"{file}"' for file in files)
    return f"""
        read_verilog -sv -defer {defines} {sources}
        chparam -set Sms {size.sms} $abstract\\cbar_top
        hierarchy -check -top cbar_top
        rename -top cbar_top
    """


def run_yosys(script: str, folder: Path) -> str:
    """Runs a script in a folder and returns the log. Ends the program if the design has a problem."""
    if shutil.which("yosys") is None:
        sys.exit("this needs Yosys. On Debian: apt-get install yosys")
    (folder / "script.ys").write_text(script)
    run = subprocess.run(["yosys", "-s", "script.ys"], cwd=folder, capture_output=True, text=True, check=False)
    # Yosys takes a name that it cannot find for a new wire, and makes a latch, without failing.
    problems = [line for line in (run.stdout + run.stderr).splitlines()
                if "ERROR" in line or "implicitly declared" in line or line.startswith("Latch inferred")]
    if run.returncode != 0 or problems:
        sys.exit("Yosys found problems:\n" + "\n".join(problems))
    return run.stdout
