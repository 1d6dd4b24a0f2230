"""Replays a trace on the model and the RTL in lockstep, and reads its waves back."""
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

Value = int | str
UNITS_A_CYCLE = 10


class DiagramError(Exception):
    pass


@dataclass
class Signal:
    bits: int
    changes: dict[int, Value] = field(default_factory=dict)  # By cycle, in order.

    def at(self, cycle: int) -> Value:
        return self.changes[max(when for when in self.changes if when <= cycle)]


def replay(cbar: Path, trace: Path) -> dict[str, Signal]:
    """The RTL's signals, by their paths within its scope."""
    with tempfile.TemporaryDirectory() as folder:
        vcd = Path(folder) / "diagram.vcd"
        run = subprocess.run([cbar, "replay", trace, "--vcd", vcd, "--vcd-words"], capture_output=True, text=True)
        if run.returncode != 0:
            raise DiagramError(run.stderr.strip())
        signals = read_vcd(vcd.read_text())
    return {path.removeprefix("rtl."): signal for path, signal in signals.items() if path.startswith("rtl.")}


def read_vcd(text: str) -> dict[str, Signal]:
    scopes: list[str] = []
    signals: dict[str, Signal] = {}
    codes: dict[str, Signal] = {}
    cycle = 0
    for first, *rest in map(str.split, text.splitlines()):
        if first == "$scope":
            scopes.append(rest[1])
        elif first == "$upscope":
            scopes.pop()
        elif first == "$var":
            signals[".".join([*scopes, rest[3]])] = codes[rest[2]] = Signal(0 if rest[0] == "string" else int(rest[1]))
        elif first[0] == "#":
            cycle = int(first[1:]) // UNITS_A_CYCLE
        elif first[0] in "01":
            codes[first[1:]].changes[cycle] = int(first[0])
        elif first[0] in "bs":
            codes[rest[0]].changes[cycle] = int(first[1:], 2) if first[0] == "b" else first[1:]
    return signals
