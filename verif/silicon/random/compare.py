#!/usr/bin/env python3
"""Holds cbar to what an H100 made of the random programs of generator.py. README.md says how to record more."""
import argparse
import hashlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from generator import Program

RECORDINGS = Path(__file__).with_name("recordings.txt")
SCHEDULES = [["--engine", "lockstep"], ["--engine", "model", "--schedule", "oldest"],
             ["--engine", "tlm", "--schedule", "random"]]


class Disagreement(Exception):
    """A program does not have the one output that it should."""


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def write_case(seed: int, folder: Path) -> dict[str, str | int]:
    program = Program(seed)
    (folder / f"{seed}.ptx").write_text(program.ptx(), "utf-8")
    grid = program.blocks * program.clusters
    return {"name": str(seed), "type": "result", "ptx": f"{seed}.ptx", "kernel": "meet", "grid": str(grid),
            "block": str(program.threads), "cluster": str(program.blocks), "n": 0, "words": grid * program.threads}


def simulate(cbar: Path, case: dict[str, str | int], folder: Path, more: list[str]) -> str:
    """The digest of the output, which must be the same under every schedule."""
    outputs = set()
    for schedule in SCHEDULES:
        shape = [f"--{key}={case[key]}" for key in ("grid", "block", "cluster")]
        run = subprocess.run([cbar.resolve(), "run", str(case["ptx"]), *shape, f"--buffer=out:u32:{case['words']}",
                              "--arg=out", "--arg=0", "--dump=out=out.bin", "--strict", f"--seed={case['name']}",
                              *schedule, *more], cwd=folder, capture_output=True, text=True, check=False)
        if run.returncode != 0:
            raise Disagreement(f"program {case['name']} fails with {' '.join(schedule)}:\n{run.stderr}")
        outputs.add(digest((folder / "out.bin").read_bytes()))
    if len(outputs) != 1:
        raise Disagreement(f"the output of program {case['name']} depends on the schedule")
    return outputs.pop()


def check(options: argparse.Namespace) -> None:
    recordings = [line.split() for line in RECORDINGS.read_text("utf-8").splitlines()][:options.count]
    with tempfile.TemporaryDirectory() as scratch:
        for seed, source, output in recordings:
            case = write_case(int(seed), Path(scratch))
            if digest(Path(scratch, f"{seed}.ptx").read_bytes()) != source:
                raise Disagreement(f"the generator has changed since program {seed} was recorded")
            if simulate(options.cbar, case, Path(scratch), options.option) != output:
                raise Disagreement(f"program {seed} writes other bytes than on the H100")
    print(f"{len(recordings)} random programs write the same bytes as on the H100")


def write(options: argparse.Namespace) -> None:
    options.corpus.mkdir(parents=True, exist_ok=True)
    cases = [write_case(seed, options.corpus) for seed in range(options.first, options.first + options.count)]
    for case in cases:
        case["cbar"] = simulate(options.cbar, case, options.corpus, [])
    (options.corpus / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases), "utf-8")


def collect(options: argparse.Namespace) -> None:
    differing = []
    for case in map(json.loads, (options.corpus / "cases.jsonl").read_text("utf-8").splitlines()):
        output = digest((options.corpus / f"expected/{case['name']}.bin").read_bytes())
        print(case["name"], digest((options.corpus / case["ptx"]).read_bytes()), output)
        differing += [case["name"]] if output != case["cbar"] else []
    if differing:
        raise Disagreement(f"the GPU and cbar differ on the programs {', '.join(differing)}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    checker = commands.add_parser("check", help="run the recorded programs on cbar")
    checker.add_argument("cbar", type=Path)
    checker.add_argument("--count", type=int, help="only the first so many")
    checker.add_argument("--option", action="append", default=[], help="for cbar run; may be repeated")
    checker.set_defaults(command=check)
    writer = commands.add_parser("write", help="make a corpus for record.py, of programs that finish on cbar")
    for name, kind in (("cbar", Path), ("corpus", Path), ("first", int), ("count", int)):
        writer.add_argument(name, type=kind)
    writer.set_defaults(command=write)
    collector = commands.add_parser("collect", help="print the lines of recordings.txt for a recorded corpus")
    collector.add_argument("corpus", type=Path)
    collector.set_defaults(command=collect)
    options = parser.parse_args()
    try:
        options.command(options)
    except (Disagreement, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
