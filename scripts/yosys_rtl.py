"""Reads the RTL into Yosys with chosen parameters. scripts/formal, synth and export-verilog build on this."""

import argparse
import functools
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

Parameters = dict[str, int]

PRESETS: dict[str, Parameters] = {
    "default": {},
    "compact": {"HasInputQueues": 0, "QueueDepth": 2, "SyncMasks": 4},
    "small": {"HasInputQueues": 0, "QueueDepth": 2, "HasMbarriers": 0, "HasWarpSync": 0, "HasGroups": 0,
              "HasContexts": 0, "HasSnapshots": 0},
}


def rtl_folder(text: str) -> Path:
    if not (Path(text) / "cbar.f").is_file():
        raise argparse.ArgumentTypeError(f"{text} has no cbar.f")
    return Path(text).resolve()


def add_rtl_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rtl", type=rtl_folder, default=ROOT / "rtl", metavar="FOLDER", help="a changed copy of rtl/")


def assignment(text: str) -> tuple[str, int]:
    found = re.fullmatch(r"([A-Za-z]+)=(\d{1,19}|0x[0-9a-fA-F]{1,16})", text, re.ASCII)
    if not found:
        raise argparse.ArgumentTypeError(f"'{text}' is not a parameter and a number, such as Lanes=8")
    return found[1], int(found[2], 16 if found[2].startswith("0x") else 10)


def add_set_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--set", type=assignment, action="append", default=[], metavar="NAME=N",
                        help="a parameter of the RTL; may be repeated")


def parameter_name(setting: str) -> str:
    return setting.title().replace("_", "")


@functools.cache
def eda_folder() -> Path:
    """Where Yosys, its ABC and slang are, once scripts/setup-eda has seen to that."""
    setup = subprocess.run([ROOT / "scripts/setup-eda"], stdout=subprocess.PIPE, text=True, check=False)
    if setup.returncode != 0:
        sys.exit(setup.returncode)
    return Path(setup.stdout.strip())


def read_design(files: list[Path], top: str, parameters: Parameters, folder: Path, options: str = "") -> str:
    """The Yosys command that elaborates a module. Its arguments go through a file, which may quote a path."""
    files = [file.resolve() for file in files]
    overrides = [f"-G{name}={value}" if value < 2**31 else f'"-G{name}=64\'d{value}"'
                 for name, value in parameters.items()]
    (folder / "design.f").write_text("\n".join([f'-I "{files[0].parent}"', *(f'"{file}"' for file in files),
                                                *overrides, ""]))
    return f"read_slang -j 1 -f design.f --top {top} {options}"


def run_yosys(script: str, folder: Path) -> str:
    """Runs a script in a folder and returns the log. Ends the program if the design has a problem."""
    (folder / "script.ys").write_text(script)
    run = subprocess.run([eda_folder() / "yosys", "-s", "script.ys"], cwd=folder, stdout=subprocess.PIPE,
                         stderr=subprocess.STDOUT, text=True, check=False, env={**os.environ, "TMPDIR": "."})
    (folder / "yosys.log").write_text(run.stdout)
    if run.returncode != 0:
        problems = [line for line in run.stdout.splitlines() if "error:" in line.lower()]
        sys.exit("\n".join([f"Yosys ended with status {run.returncode}; its log is {folder / 'yosys.log'}", *problems]))
    return run.stdout
