"""The faults that designers make in a data path. Each replacement has the width of what it replaces."""
import zlib
from collections.abc import Iterator

from mutation.signals import Signals
from mutation.syntax import Change, Expression, Site

LATE = "late__"  # Names a copy of an input that is one cycle behind.


def chosen_bit(code: str, width: int) -> int:
    """The top bit for half of all expressions, and any bit for the others."""
    number = zlib.crc32(code.encode())
    return width - 1 if number % 2 else number // 2 % width


def ones(like: str, count: int) -> str:
    return f"~(~$bits({like})'(0) << {count})"


def node_slips(node: Expression, text: str, signals: Signals, clocked: bool) -> Iterator[Change]:
    code = text[node.start:node.end]
    span = (node.start, node.end)
    operands = [text[operand.start:operand.end] for operand in node.operands]
    widest = max(map(signals.width, operands), default=0)
    if (width := signals.width(code)) > 1:
        at = chosen_bit(code, width)
        yield Change("dropped bit", *span, f"{code} & ~($bits({code})'(1) << {at})", f"without bit {at}")
    if width and clocked and code.endswith("_i") and code.isidentifier():
        yield Change("one cycle late", *span, LATE + code, "one cycle late")
    if node.operator in ("==", "!=") and widest > 1 and all(map(signals.width, operands)):
        at = chosen_bit(code, widest)
        sides = (f"({operand} | $bits({operands[0]})'(1) << {at})" for operand in operands)
        yield Change("dropped bit", *span, f" {node.operator} ".join(sides), f"ignoring bit {at}")
    if node.operator in ("+", "-") and len(operands) == 2 and widest > 2:
        at = max(chosen_bit(code, widest), 1)
        high = f"(({operands[0]}) >> {at}) {node.operator} (({operands[1]}) >> {at})"
        yield Change("broken carry", *span, f"({code}) & {ones(code, at)} | ({high}) << {at}",
                     f"no carry into bit {at}")
    if node.operator == "?" and node.operands[2].operator == "?":
        first, second = node.operands[0], node.operands[2].operands[0]
        yield swapped_priority(first, second, text)
    for operand in node.operands:
        yield from node_slips(operand, text, signals, clocked)


def swapped_priority(first: Expression, second: Expression, text: str) -> Change:
    return Change("swapped priority", first.start, first.end,
                  f"({text[first.start:first.end]}) && !({text[second.start:second.end]})", "after the next test")


def site_slips(site: Site, text: str, signals: Signals) -> Iterator[Change]:
    value = text[site.value.start:site.value.end]
    width = signals.width(site.target)
    if width > 2 and not value.startswith("'") and not signals.width(value):
        yield Change("truncated width", site.value.start, site.value.end, f"({value}) & {ones(site.target, width - 1)}",
                     f"in {width - 1} bits")
    if site.otherwise and "rst_ni" not in value:
        yield swapped_priority(site.value, site.otherwise, text)
    yield from node_slips(site.value, text, signals, "clk_i" in signals.variables and not site.in_function)
