#!/usr/bin/env python3
"""Checks that every name in the test plan exists, and that the plan leaves out no section of the specification."""
import argparse
import difflib
import json
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SPECIFICATION = ("rules.md", "interfaces.md", "cycles.md")

# For each key of a rule, the names that it may list.
Known = dict[str, set[str]]


def sections_of(page: str, text: str) -> set[str]:
    """The headings that have text of their own, as `page#Heading`, without what follows a colon or comma."""
    return {f"{page}#{heading}" for heading in re.findall(r"^##+ ([^:,\n]+).*\n+[^#\n]", text, re.MULTILINE)}


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def ctest_names(ctest: str, build: Path) -> set[str]:
    """Asks from an empty folder, because CTest would replace the log of the run that this check is part of."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "CTestTestfile.cmake").write_text(f"subdirs([==[{build.resolve()}]==])\n", "utf-8")
        listing = json.loads(output_of(ctest, "--test-dir", folder, "--show-only=json-v1"))
    return {test["name"] for test in listing["tests"]}


def known_names(options: argparse.Namespace) -> Known:
    cases = (ROOT / "verif/silicon/cases.jsonl").read_text("utf-8").splitlines()
    return {
        "tests": ctest_names(options.ctest, options.build),
        "coverage": set(output_of(options.cbar, "regress", "--list-coverage").split()),
        "traces": {path.stem for path in (ROOT / "verif/hardware/traces").glob("*.trace")},
        "silicon": {json.loads(case)["name"] for case in cases},
        "proofs": set(tomllib.loads((ROOT / "verif/formal/proofs.toml").read_text("utf-8"))),
    }


def exists(pattern: str, names: set[str]) -> bool:
    """A parameterized test has its parameter after a slash."""
    return any(fnmatchcase(name, pattern) or fnmatchcase(name, f"{pattern}/*") for name in names)


def unknown(what: str, name: str, names: set[str]) -> str:
    close = difflib.get_close_matches(name, names, n=1)
    return f"{what} has no '{name}'" + (f"; did you mean '{close[0]}'?" if close else "")


def rule_errors(rule: dict[str, Any], sections: set[str], known: Known) -> Iterator[str]:
    for key in ("section", "says", "tests"):
        if not rule.get(key):
            yield f"'{key}' is missing"
    for key, value in rule.items():
        if key == "section":
            if value not in sections:
                yield unknown("the specification", str(value), sections)
        elif key in known and isinstance(value, list):
            names = known[key]
            yield from (unknown(f"the list of {key}", name, names) for name in value if not exists(name, names))
        elif key != "says":
            yield f"'{key}' must be a list, and one of {', '.join(known)}"


def plan_errors(plan: dict[str, Any], sections: set[str], known: Known) -> list[str]:
    errors = [f"[{name}]: {error}" for name, rule in plan.items() for error in rule_errors(rule, sections, known)]
    planned = {rule.get("section") for rule in plan.values()}
    return errors + [f"no rule is from {section}" for section in sorted(sections - planned)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder in which all tests are built")
    parser.add_argument("cbar", type=Path, help="the cbar program")
    parser.add_argument("--ctest", default="ctest")
    parser.add_argument("--plan", type=Path, default=Path(__file__).with_name("testplan.toml"))
    options = parser.parse_args()
    sections = set().union(*(sections_of(page, (ROOT / "docs" / page).read_text("utf-8")) for page in SPECIFICATION))
    try:
        plan = tomllib.loads(options.plan.read_text("utf-8"))
        errors = plan_errors(plan, sections, known_names(options))
    except (OSError, subprocess.CalledProcessError, tomllib.TOMLDecodeError) as error:
        print(f"cannot check {options.plan}: {error}", file=sys.stderr)
        return 2
    for message in errors:
        print(f"{options.plan}: {message}", file=sys.stderr)
    print(f"{len(plan)} rules, {len(sections)} sections, {len(errors)} errors")
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
