#!/usr/bin/env python3
"""Runs the cases under NVIDIA's compute-sanitizer on a Hopper GPU, and records which of its tools report each.

usage: sanitize.py OUTPUT.json

A faulty kernel is run only if its case says that it always ends: the others may hang the GPU or fault.
"""
import ctypes
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
TOOLS = ("racecheck", "synccheck", "initcheck")
CASES = {case["name"]: case for case in map(json.loads, (HERE / "cases.jsonl").read_text().splitlines())}


def launch_once(case: dict[str, Any]) -> None:
    sys.path.insert(0, str(HERE.parents[1] / "silicon"))
    record: Any = __import__("record")
    context, module, function = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    record.call("cuInit", 0)
    record.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    record.call("cuCtxSetCurrent", context)
    record.call("cuModuleLoadData", ctypes.byref(module), (HERE / case["ptx"]).read_bytes() + b"\0")
    record.call("cuModuleGetFunction", ctypes.byref(function), module, case["kernel"].encode())
    record.launch(function, case)
    print("the kernel ended")


def first_reports(name: str) -> dict[str, str]:
    """The first line of each tool that has something to say, a warning included."""
    reports = {}
    for tool in TOOLS:
        words = ["timeout", "30", "compute-sanitizer", "--tool", tool, "--show-backtrace", "no"]
        text = subprocess.run([*words, sys.executable, __file__, "--one", name], capture_output=True, text=True).stdout
        said = re.findall(r"^========= (?!COMPUTE-SANITIZER|\w+ SUMMARY)(\S.*)", text, re.MULTILINE)
        if said or "the kernel ended" not in text:
            reports[tool] = said[0] if said else "no result"
    print(name, reports, flush=True)
    return reports


def main() -> None:
    if sys.argv[1] == "--one":
        return launch_once(CASES[sys.argv[2]])
    names = [name for name, case in CASES.items() if case["type"] == "result" or case.get("always_ends")]
    version = subprocess.check_output(["compute-sanitizer", "--version"], text=True).splitlines()[-1]
    with ThreadPoolExecutor(16) as pool:
        reports = dict(zip(names, pool.map(first_reports, names)))
    table = ",\n".join(f"  {json.dumps(name)}: {json.dumps(said)}" for name, said in reports.items())
    Path(sys.argv[1]).write_text(f'{{"version": {json.dumps(version)}, "reports": {{\n{table}\n}}}}\n')


if __name__ == "__main__":
    main()
