#!/usr/bin/python3
"""Runs the timed cases under the h100 preset, prints the errors, and plots them against the GPU.

It needs matplotlib: scripts/setup plots.
"""
import argparse
import json
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from check import STEPS_PER_ROUND, TIMED, command, shortened
from matplotlib import pyplot  # type: ignore

# A panel's title, and for each of its curves the label, the kernel and the blocks.
PANELS = {
    "Block barriers": [("bar.sync", "time_sync", 1), ("bar.red.popc", "time_popc", 1),
                       ("mbarrier", "time_mbarrier", 1)],
    "Relaxed cluster barrier": [(f"cluster of {size}", "time_cluster_relaxed", size) for size in (1, 2, 8)],
    "cluster.sync()": [(f"cluster of {size}", "time_cluster_sync", size) for size in (1, 8, 16)],
}
GROUPS = {"timing": ".", "timing, held out": ".", "survey": "x", "mechanism": "+",
          "pattern": "o", "pattern, held out": "^"}
ERROR_PANELS = {"Bare barriers": ["timing", "timing, held out"], "Survey and mechanisms": ["survey", "mechanism"],
                "Patterns": ["pattern", "pattern, held out"]}


@dataclass
class Point:
    case: dict[str, Any]
    silicon: float
    model: float

    @property
    def error(self) -> float:
        return self.model / self.silicon - 1

    @property
    def warps(self) -> int:
        return (int(self.case["block"]) + 31) // 32

    @property
    def group(self) -> str:
        return str(self.case["type"]) + (", held out" if self.case.get("held_out") else "")


def simulate(case: dict[str, Any], options: argparse.Namespace) -> float:
    """The cycles a step."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        subprocess.run(command(case, options, scratch), check=True, stdout=subprocess.DEVNULL)
        cycles = int.from_bytes((scratch / "out.bin").read_bytes()[:4], "little")
    return cycles / (int(case["n"]) * STEPS_PER_ROUND)


def draw_curves(axes: Any, title: str, points: list[Point]) -> None:
    for label, kernel, blocks in PANELS[title]:
        curve = sorted((p for p in points if p.case["kernel"] == kernel and int(p.case["grid"]) == blocks),
                       key=lambda p: p.warps)
        warps = [p.warps for p in curve]
        line, = axes.plot(warps, [p.model for p in curve], label=label, linewidth=1.2)
        axes.plot(warps, [p.silicon for p in curve], "o", color=line.get_color(), markersize=3.5)
    axes.set(title=title, xlabel="warps in a block", ylabel="cycles a step", ylim=0)
    axes.legend(title="lines: model; dots: H100")


def draw_errors(axes: Any, title: str, groups: list[str], points: list[Point]) -> None:
    axes.axhspan(0.8, 1.2, color="0.9", label="within 20%")
    for group in groups:
        members = [p for p in points if p.group == group]
        if members:
            axes.plot([p.silicon for p in members], [1 + p.error for p in members], GROUPS[group], markersize=3.5,
                      label=group)
    axes.set(title=title, xlabel="cycles a step on the GPU", ylabel="model / GPU", xscale="log", ylim=(0.5, 1.5))
    axes.legend()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cbar", help="the cbar program")
    parser.add_argument("picture", type=Path, help="the file to write, such as docs/images/timing.png")
    parser.set_defaults(corpus=Path(__file__).parent, engine="model", extra=[])
    options = parser.parse_args()

    silicon = json.loads((options.corpus / "timing.json").read_text())["cycles_per_step"]
    cases = [json.loads(line) for line in (options.corpus / "cases.jsonl").read_text().splitlines()]
    points = [Point(case, silicon[case["name"]]["median"], simulate(shortened(case), options))
              for case in cases if case["type"] in TIMED]
    for point in points:
        if abs(point.error) > 0.2:
            print(f"{point.case['name']}: {point.model:.0f} cycles, the GPU took {point.silicon:.0f}")
    for group in GROUPS:
        errors = [abs(p.error) for p in points if p.group == group]
        if errors:
            print(f"{group}: {len(errors)} cases, {statistics.mean(errors):.1%} mean, {max(errors):.1%} worst")

    figure, grid = pyplot.subplots(2, 3, figsize=(14, 7.5), layout="constrained")
    for axes, title in zip(grid.flat, PANELS):
        draw_curves(axes, title, points)
    for axes, (title, groups) in zip(grid[1], ERROR_PANELS.items()):
        draw_errors(axes, title, groups, points)
    figure.savefig(options.picture, dpi=90, metadata={"Software": None})


if __name__ == "__main__":
    main()
