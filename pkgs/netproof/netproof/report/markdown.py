"""Results as Markdown, for a pull request or a page of a manual."""

import re

from netproof.report import plain, verdicts
from netproof.report.verdicts import Metric
from netproof.results import Results
from netproof.text import inert

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~#$]")


def escape(text: str) -> str:
    """Names come from users' scripts, and must stay text."""
    return _MARKUP.sub(r"\\\g<0>", inert(" ".join(text.split())))


def grid(headings: list[str], rows: list[list[str]]) -> str:
    """The first column is text, and the others are numbers."""
    heading, *lines = (f"| {' | '.join(map(escape, row))} |" for row in [headings, *rows])
    return "\n".join([heading, "|---|" + "--:|" * (len(headings) - 1), *lines])


def against(metric: Metric, sides: list[str]) -> list[str]:
    """Return the first side's figure, and how the second side fares against it."""
    before, _, ratio, interval, verdict = plain.cells(metric, sides)
    bounds = "" if interval == "-" else f" ({interval.replace('..', ' to ')})"
    return [before, verdict if ratio == "-" else f"{verdict}, {ratio}{bounds}"]


def table(results: Results, scenario: str) -> str:
    """The judged kernel comes first, and then each that it is judged against."""
    before, judged = results["compared"]
    others = [before, *plain.sides_beside(results)]
    headings = ["Figure", judged]
    for other in others:
        headings += [other, f"against {other}"]
    rows = []
    for by_other in zip(*(verdicts.judge(results, (each, judged)) for each in others), strict=True):
        if (first := by_other[0]).scenario == scenario:
            row = [plain.label(first), plain.cells(first, [before, judged])[1]]
            for other, metric in zip(others, by_other, strict=True):
                row += against(metric, [other, judged])
            rows.append(row)
    return grid(headings, rows)


def render(results: Results) -> str:
    metrics = verdicts.judge(results)
    blocks = [escape(line) for line in plain.opening(results, metrics)]
    for scenario, runs in plain.scenarios_of(results).items():
        blocks.append(f"### {escape(scenario)}")
        blocks += map(escape, plain.describe_checks(runs, plain.sides_of(results, runs)))
        if any(each.scenario == scenario for each in metrics):
            blocks.append(table(results, scenario))
    blocks += map(escape, [*plain.describe_kernels(results), *plain.notes(results, metrics)])
    return "\n\n".join(blocks) + "\n"
