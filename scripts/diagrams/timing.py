"""Draws a timing diagram as SVG from a trace and its waves.

The trace sets the scene before cycle 100, which becomes cycle 0. Its first comment is the caption, and comments that
begin with `#:` say what to draw:

    #: show SCOPE SIGNAL...         a band of rows
    #: latency FROM WHEN TO WHEN    the cycles between two rows' events; WHEN is a value, or N for the Nth cycle
                                    in which the row is not idle
"""
import itertools
import re
import textwrap
from dataclasses import dataclass
from html import escape

from diagrams.replay import DiagramError, Signal, Value

START = 100
CELL, ROW, HIGH, SLOPE, GAP, LETTER = 54, 34, 24, 3, 10, 7  # In pixels.
MASKS = ("warps", "lanes", "mask", "waiting", "begun", "group_ranks")
HEXADECIMAL = ("address", "data")
STATE_STYLES = {"running": "running", "arrived": "running", "exited": "exited"}
WARP = re.compile(r".*\.warp\d+$")
STYLE = """text { font: 11px 'DejaVu Sans Mono', monospace; text-anchor: middle }
.name { text-anchor: end } .small { font-size: 10px } .tiny { font-size: 7.5px } .cycle { fill: #777 }
.caption { font: 12px 'DejaVu Sans', sans-serif; text-anchor: start }
path { fill: none; stroke: black } .grid { stroke: #ddd } .idle { stroke: #999 }
.value { fill: #dbe9f6 } .state { fill: #fbe8c8 } .running { fill: #dff0d8 } .exited { fill: #eee }
.latency { stroke: #c00 } text.latency { fill: #c00; stroke: none }"""


@dataclass
class Row:
    path: str
    is_bit: bool
    values: list[Value | None]  # From the cycle before the start. None while its port is idle.
    top: int

    def cycle_of(self, when: str) -> int:
        busy = [cycle for cycle, value in enumerate(self.values) if value not in (None, 0)]
        if when.isdigit():
            return busy[int(when) - 1]
        return next(cycle for cycle in busy if self.values[cycle] == when and self.values[cycle - 1] != when)


def sample(signals: dict[str, Signal], path: str, cycle: int) -> Value | None:
    valid = signals.get(path.rpartition(".")[0] + ".valid")
    value = signals[path].at(cycle)
    is_idle = value == "-" or (valid is not None and valid.at(cycle) == 0 and signals[path].bits != 1)
    return None if is_idle else value


def spell(path: str, value: Value) -> str:
    name = path.rpartition(".")[2]
    if isinstance(value, str):
        return value
    if name in MASKS:
        members = [place for place in range(value.bit_length()) if value >> place & 1]
        runs = [[m for _, m in run] for _, run in itertools.groupby(enumerate(members), lambda pair: pair[1] - pair[0])]
        return "{" + ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs) + "}"
    return hex(value) if name in HEXADECIMAL or value > 0xffff else str(value)


class Drawing:
    def __init__(self, left: int) -> None:
        self.left = left
        self.parts: list[str] = []

    def x(self, cycle: float) -> int:
        return self.left + int(cycle * CELL)

    def text(self, x: int, y: int, words: str, style: str) -> None:
        self.parts.append(f'<text x="{x}" y="{y}" class="{style}">{escape(words)}</text>')

    def path(self, steps: str, style: str) -> None:
        self.parts.append(f'<path d="{steps}" class="{style}"/>')

    def clock(self, top: int, cycles: int, bottom: int) -> None:
        for cycle in range(cycles):
            self.path(f"M{self.x(cycle)} {top}V{bottom}", "grid")
            self.text(self.x(cycle + 0.5), top - 6, str(cycle - 1) if cycle else "", "cycle")
        self.text(self.left - GAP, top + 16, "clk", "name")
        self.path(f"M{self.left} {top + HIGH}" + f"v-{HIGH}h{CELL // 2}v{HIGH}h{CELL // 2}" * cycles, "bit")

    def row(self, row: Row) -> None:
        self.text(self.left - GAP, row.top + 16, row.path, "name")
        first, steps = 0, []
        for value, run in itertools.groupby(row.values):
            end = first + len(list(run))
            if row.is_bit:
                level = row.top + (0 if value else HIGH)
                steps.append(f"{self.x(first) + (SLOPE if first else 0)} {level}H{self.x(end)}")
            elif value is None:
                self.path(f"M{self.x(first)} {row.top + HIGH // 2}H{self.x(end)}", "idle")
            else:
                self.value(row, first, end, spell(row.path, value))
            first = end
        if steps:
            self.path("M" + "L".join(steps), "bit")

    def value(self, row: Row, first: int, end: int, words: str) -> None:
        width, half = self.x(end) - self.x(first), HIGH // 2
        style = STATE_STYLES.get(words, "state") if WARP.match(row.path) else "value"
        self.path(f"M{self.x(first)} {row.top + half}l{SLOPE} -{half}h{width - 2 * SLOPE}l{SLOPE} {half}"
                  f"l-{SLOPE} {half}h-{width - 2 * SLOPE}z", style)
        middle = self.x((first + end) / 2)
        if len(words) * LETTER <= width or "_" not in words:
            return self.text(middle, row.top + 16, words, "")
        head, _, tail = words.partition("_")
        for y, line in ((row.top + 10, head + "_"), (row.top + 21, tail)):
            self.text(middle, y, line, "small" if len(line) * (LETTER - 1) < width else "tiny")

    def latency(self, start: tuple[Row, int], end: tuple[Row, int], y: int) -> None:
        for row, cycle in (start, end):
            self.parts.append(f'<path d="M{self.x(cycle)} {row.top + HIGH // 2}V{y + 5}" class="latency" '
                              'stroke-dasharray="2 3"/>')
        self.path(f"M{self.x(start[1])} {y}H{self.x(end[1])}m-7 -4l7 4l-7 4", "latency")
        self.text(self.x((start[1] + end[1]) / 2), y - 5, f"{end[1] - start[1]} cycles", "latency")


def draw(trace: str, signals: dict[str, Signal]) -> str:
    caption = next(line[2:] for line in trace.splitlines() if line.startswith("# "))
    orders = [line.split()[1:] for line in trace.splitlines() if line.startswith("#:")]
    bands = [[f"{words[1]}.{name}" for name in words[2:]] for words in orders if words[0] == "show"]
    paths = [path for band in bands for path in band]
    for path in paths:
        if path not in signals:
            raise DiagramError(f"the waves have no signal {path}")
    cycles = range(START - 1, max(max(signals[path].changes) for path in paths) + 1)

    drawing = Drawing(LETTER * max(map(len, paths)) + 2 * GAP)
    width = drawing.x(len(cycles)) + GAP
    lines = textwrap.wrap(caption, width // LETTER)
    for number, line in enumerate(lines, 1):
        drawing.text(GAP, 4 + 16 * number, line, "caption")
    y = clock_top = 16 * len(lines) + 34
    rows = {}
    for band in bands:
        y += GAP
        for path in band:
            y += ROW
            rows[path] = Row(path, signals[path].bits == 1, [sample(signals, path, cycle) for cycle in cycles], y)
    y += ROW
    drawing.clock(clock_top, len(cycles), y)
    for row in rows.values():
        drawing.row(row)
    for _, source, first, target, last in (words for words in orders if words[0] == "latency"):
        y += 2 * GAP
        drawing.latency((rows[source], rows[source].cycle_of(first)), (rows[target], rows[target].cycle_of(last)), y)

    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{y + GAP}" '
                      f'viewBox="0 0 {width} {y + GAP}">', f"<style>{STYLE}</style>",
                      '<rect width="100%" height="100%" fill="white"/>', *drawing.parts, "</svg>\n"])
