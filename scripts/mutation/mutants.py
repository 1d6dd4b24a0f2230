"""Lists the faults that a source could have, draws a sample, and plants it so that one build can run any of them."""
import hashlib
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from mutation.signals import Signals
from mutation.slips import LATE, site_slips
from mutation.syntax import PATTERN, Change, Expression, Site, find_sites

SWAPS = {"&&": "||", "||": "&&", "&": "|", "|": "&", "^": "|", "==": "!=", "!=": "==", "+": "-", "-": "+",
         "<<": ">>", ">>": "<<"}
BOUNDS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
TERMS = {"&&", "||", "&", "|", "^", "+", "-"}
ZERO = re.compile(r"\d*'[bdh]?0+")
BYPASS = re.compile(r"bypass|forward|write_row_i == read_row_i")

VARIABLE = "CBAR_MUTANT"
SELECTOR = f"""// Which planted fault is active: a number from the environment, or 0 for none.
package cbar_mutation;
  int active = $c32("std::getenv(\\"{VARIABLE}\\") ? std::atoi(std::getenv(\\"{VARIABLE}\\")) : 0");
endpackage
"""


@dataclass(frozen=True)
class Mutant:
    module: str
    line: int
    change: Change
    name: str  # Has no position in it, so edits elsewhere leave it as it is.


def stuck(condition: Expression, text: str) -> Iterator[Change]:
    span = (condition.start, condition.end)
    yield Change("stuck condition", *span, "1'b0")
    yield Change("stuck condition", *span, "1'b1")
    yield Change("flipped condition", *span, f"!({text[condition.start:condition.end]})")


def operator_changes(node: Expression, text: str) -> Iterator[Change]:
    span = (node.start, node.end)
    operands = [text[operand.start:operand.end] for operand in node.operands]
    if node.operator == "?":
        yield from stuck(node.operands[0], text)
    elif node.operator in ("!", "~"):
        yield Change("flipped condition", *span, operands[0])
    elif node.operator and len(operands) == 2:
        left, right = operands
        if node.operator in SWAPS:
            yield Change("swapped operator", *span, f"{group(left)} {SWAPS[node.operator]} {group(right)}")
        if node.operator in BOUNDS:
            yield Change("off by one", *span, f"{left} {BOUNDS[node.operator]} {right}")
        if node.operator in TERMS:
            yield from (Change("dropped term", *span, kept) for kept in operands)
    for operand in node.operands:
        yield from operator_changes(operand, text)


def group(operand: str) -> str:
    """Keeps an operand together under an operator that binds more tightly than its own."""
    return f"({operand})" if " " in operand else operand


def site_changes(site: Site, text: str) -> Iterator[Change]:
    value = text[site.value.start:site.value.end]
    span = (site.value.start, site.value.end)
    if site.role == "condition":
        yield from stuck(site.value, text)
    elif site.role == "override":
        yield Change("missing reset" if site.resets else "dropped assignment", site.start, site.end, "")
    elif site.value.operator == PATTERN:  # It takes its type from the assignment, so nothing may come between them.
        for field in site.value.operands:
            yield from site_changes(replace(site, value=field), text)
        return
    elif not ZERO.fullmatch(value):
        yield Change("stuck value", *span, "'0")
    if site.role != "condition" and not site.value.operator:
        yield Change("off by one", *span, f"{value} + 1'b1")
    yield from operator_changes(site.value, text)


def brief(code: str) -> str:
    return " ".join(code.split())


def find_mutants(module: str, text: str, signals: Signals = Signals()) -> list[Mutant]:
    mutants = []
    seen: Counter[str] = Counter()
    for site in find_sites(text):
        for change in dict.fromkeys([*site_changes(site, text), *site_slips(site, text, signals)]):
            if change.replacement == "1'b0" and BYPASS.search(text[change.start:change.end]):
                change = change._replace(kind="lost bypass")
            becomes = change.label or change.replacement or ";"
            name = brief(f"{module}: {site.target}: {text[change.start:change.end]} -> {becomes}")
            seen[name] += 1
            repeat = f" #{seen[name]}" if seen[name] > 1 else ""
            mutants.append(Mutant(module, text.count("\n", 0, change.start) + 1, change, name + repeat))
    return mutants


def draw(candidates: list[Mutant], count: int, seed: int) -> list[Mutant]:
    """Gives each module, and each kind of fault, a share that grows with the root of its candidates, so that small
    ones are not left out. Mutants are ranked by a hash of their names, so an edit changes little of the sample.
    """
    modules = Counter(mutant.module for mutant in candidates)
    kinds = Counter(mutant.change.kind for mutant in candidates)

    def rank(mutant: Mutant) -> float:
        chance = int.from_bytes(hashlib.sha256(f"{seed} {mutant.name}".encode()).digest())
        return chance * math.sqrt(modules[mutant.module] * kinds[mutant.change.kind])

    drawn = set(sorted(candidates, key=rank)[:count])
    return [mutant for mutant in candidates if mutant in drawn]


def plant(text: str, changes: dict[int, Change]) -> str:
    """Guards each change with its number. Changes nest as their expressions do, and every line keeps its number."""
    insertions: list[tuple[int, int, int, str]] = []
    outer_first = sorted(changes.items(), key=lambda item: (item[1].start, -item[1].end))
    for order, (number, change) in enumerate(outer_first):
        if change.replacement:
            faulty = " ".join(re.sub(r"//.*", "", change.replacement).split())
            before, after = f"(cbar_mutation::active == {number} ? ({faulty}) : (", "))"
        else:
            before, after = f"begin if (cbar_mutation::active != {number}) ", " end "
        insertions += [(change.start, 1, order, before), (change.end, 0, -order, after)]
    for late in sorted({change.replacement for change in changes.values() if change.replacement.startswith(LATE)}):
        port = late.removeprefix(LATE)
        copy = f" logic [$bits({port})-1:0] {late}; always_ff @(posedge clk_i) {late} <= {port};"
        insertions.append((text.index("\n);") + len("\n);"), 0, 0, copy))
    for position, _, _, inserted in sorted(insertions, reverse=True):
        text = text[:position] + inserted + text[position:]
    return text
