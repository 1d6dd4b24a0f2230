"""Compares the survivors with the reasons that are on file, and sums up a run."""
import tomllib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from mutation.mutants import Mutant

GOAL_PERCENT = 99
KINDS = ("equivalent", "missed")
COLUMNS = ("planted", "caught", *KINDS, "unexplained")


class ReasonError(Exception):
    """The file of reasons is malformed."""


def read_reasons(path: Path) -> dict[str, str]:
    """Returns the kind of each survivor that has a reason, by its name."""
    try:
        tables = tomllib.loads(path.read_text("utf-8"))
    except tomllib.TOMLDecodeError as error:
        raise ReasonError(f"{path}: {error}") from error
    kinds: dict[str, str] = {}
    for kind, entries in tables.items():
        if kind not in KINDS or not isinstance(entries, list):
            raise ReasonError(f"{path}: '{kind}' is not [[equivalent]] or [[missed]]")
        for entry in entries:
            if set(entry) != {"mutants", "reason"} or not isinstance(entry["mutants"], list) or not entry["reason"]:
                raise ReasonError(f"{path}: each [[{kind}]] needs a list of mutants and a reason, unlike {entry}")
            for name in entry["mutants"]:
                if name in kinds:
                    raise ReasonError(f"{path}: there are two reasons for \"{name}\"")
                kinds[name] = kind
    return kinds


@dataclass(frozen=True)
class Score:
    failures: dict[Mutant, str | None]  # The check that caught each mutant that was run.
    reasons: dict[str, str]
    candidates: list[Mutant]

    def outcome(self, mutant: Mutant) -> str:
        return "caught" if self.failures[mutant] else self.reasons.get(mutant.name, "unexplained")

    def totals(self) -> tuple[int, int]:
        """How many were caught, of those that may change behaviour."""
        outcomes = Counter(map(self.outcome, self.failures))
        return outcomes["caught"], outcomes.total() - outcomes["equivalent"]

    def table(self, heading: str, group_of: Callable[[Mutant], str]) -> str:
        counts: dict[str, Counter[str]] = {group: Counter() for group in [*sorted(map(group_of, self.failures)), "all"]}
        for mutant in self.failures:
            for group in (group_of(mutant), "all"):
                counts[group].update(("planted", self.outcome(mutant)))
        rows = [(heading, *COLUMNS), *((group, *(row[each] for each in COLUMNS)) for group, row in counts.items())]
        return "".join(f"{first:<26}" + "".join(f"{cell:>12}" for cell in rest) + "\n" for first, *rest in rows)

    def complaints(self) -> list[str]:
        existing = {mutant.name for mutant in self.candidates}
        found = [f"stale reason: the RTL has no \"{name}\"" for name in self.reasons if name not in existing]
        for mutant, failure in self.failures.items():
            if failure and mutant.name in self.reasons:
                found.append(f"stale reason: {failure} catches \"{mutant.name}\"")
            elif self.outcome(mutant) == "unexplained":
                found.append(f"{mutant.module}.sv:{mutant.line}: no check catches \"{mutant.name}\"")
        caught, changing = self.totals()
        if 100 * caught < GOAL_PERCENT * changing:
            found.append(f"fewer than {GOAL_PERCENT}% are caught")
        return found
