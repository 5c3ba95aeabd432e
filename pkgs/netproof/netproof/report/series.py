"""The parts of a report that go patch by patch or function by function."""

from dataclasses import dataclass

from netproof.report import verdicts
from netproof.report.verdicts import Metric
from netproof.results import Results, Run

MOST_FUNCTIONS = 8
# Of those, so that a step's gains cannot push its losses off the list.
KEPT_FOR_GROWTH = 3


@dataclass(frozen=True)
class Step:
    title: str
    sides: list[str]
    metrics: list[Metric]
    # Those of scripts, on the kernel after the patch.
    runs: list[Run]


def steps_of(results: Results) -> list[Step]:
    """Each patch against the kernel just before it, if both were run."""
    series, steps = results.get("series", []), []
    for number, patch in enumerate(series, 1):
        sides = patch["before"], patch["after"]
        metrics = [each for each in verdicts.judge(results, sides) if each.comparison]
        runs = [run for run in results["runs"] if run["side"] == sides[1] and "script" in run]
        if metrics or runs:
            steps.append(
                Step(f"[{number}/{len(series)}] {patch['patch']}", [*sides], metrics, runs)
            )
    return steps


def most_changed(
    before: dict[str, float], after: dict[str, float]
) -> list[tuple[str, float, float]]:
    """Return functions with their times in two profiles, the largest change first."""
    rows = [(name, before.get(name, 0), after.get(name, 0)) for name in sorted(before | after)]
    rows = [row for row in rows if row[1] != row[2]]
    rows.sort(key=lambda row: -abs(row[2] - row[1]))
    grown = [row for row in rows if row[2] > row[1]][:KEPT_FOR_GROWTH]
    others = [row for row in rows if row not in grown][: MOST_FUNCTIONS - len(grown)]
    return [row for row in rows if row in grown + others]
