"""Results as plain text, for the terminal, a mail and report.txt."""

import math
import shlex
import textwrap
from collections import Counter

from netproof.linux.selftests import EXIT_STATUS
from netproof.report import series, verdicts
from netproof.report.verdicts import Metric
from netproof.results import CONTROLS, Results, Run
from netproof.text import inert

MAIL_WIDTH = 78
_ACCELERATORS = {"kvm": "KVM", "tcg": "emulated (TCG)"}


def figure(value: float) -> str:
    """Three significant digits, or all the whole ones, and never an exponent."""
    if value == int(value):
        return f"{value:,.0f}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def align(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in rows
    ]


def scenarios_of(results: Results) -> dict[str, list[Run]]:
    by_scenario: dict[str, list[Run]] = {}
    for run in results["runs"]:
        by_scenario.setdefault(run["scenario"], []).append(run)
    return dict(sorted(by_scenario.items()))


def sides_of(results: Results, runs: list[Run]) -> list[str]:
    """The two that are compared, and then any that only get a column."""
    between = {patch["after"] for patch in results.get("series", [])}
    others = (run["side"] for run in runs if run["side"] not in between)
    return list(dict.fromkeys([*results["compared"], *others]))


def sides_beside(results: Results) -> list[str]:
    """The other kernels that the judged one is held against. A control is meant to lose."""
    return [side for side in sides_of(results, results["runs"])[2:] if side != CONTROLS]


def headings(sides: list[str]) -> list[str]:
    others = ["control" if side == CONTROLS else side for side in sides[2:]]
    return [*sides[:2], "ratio", "interval", "verdict", *others]


def label(metric: Metric) -> str:
    return f"{metric.name}{' *' if metric.any['clock'] == 'instructions' else ''}"


def _bound(value: float) -> str:
    return "0" if value < 1e-3 else "inf" if value > 1e6 else figure(value)


def cells(metric: Metric, sides: list[str]) -> list[str]:
    middles = {side: verdicts.middle(boots) for side, boots in metric.by_side.items()}
    medians = [
        f"{figure(middles[side])} {metric.any['unit']}" if side in middles else "-"
        for side in sides
    ]
    judged = ["-"] * 3
    if comparison := metric.comparison:
        judged[2] = comparison.verdict
        if min(middles[side] for side in sides[:2]) > 0:
            judged[0] = f"{figure(comparison.ratio)}x"
            judged[1] = "..".join(map(_bound, comparison.interval or ())) or "-"
    return [*medians[:2], *judged, *medians[2:]]


def _table(metrics: list[Metric], sides: list[str], names: list[str] | None = None) -> list[str]:
    """A name has a line to itself, so that no mail program wraps a row."""
    heading, *rows = align(
        [["", *headings(names or sides)], *(["", *cells(each, sides)] for each in metrics)]
    )
    lines = [f"  {heading}"]
    for metric, row in zip(metrics, rows, strict=True):
        lines += [f"  {label(metric)}", f"  {row}"]
    return lines if metrics else []


def describe_checks(runs: list[Run], sides: list[str]) -> list[str]:
    lines = []
    for run in (run for side in sides for run in runs if run["side"] == side and run["checks"]):
        checks, title = run["checks"], f"checks on {run['side']}: "
        if "script" in run:
            checks = {name: checks[name] for name in checks if name != EXIT_STATUS}
            title = f"{run['side']}: {run['script']['ending']}{'; ' if checks else ''}"
        tally = Counter(checks.values())
        counted = f"{tally['passed']} passed, {tally['failed']} failed" if checks else ""
        lines.append(
            title + counted + (f", {tally['skipped']} skipped" if tally["skipped"] else "")
        )
        lines += [
            f"  {outcome.upper()} {name.removesuffix(' #1')}"
            for name, outcome in checks.items()
            if outcome != "passed"
        ]
    return lines


def describe_lint(results: Results) -> list[str]:
    lines = []
    for each in results.get("lint", []):
        lines.append(f"{each['patch']}: {len(each['findings']) or 'no'} findings")
        lines += [f"  {finding}" for finding in each["findings"]]
    return lines


def describe_shifts(results: Results, scenario: str, metrics: list[Metric]) -> list[str]:
    """`metrics` are the scenario's."""
    lines = []
    for shift in results.get("shifts", []):
        if shift["scenario"] == scenario and shift["functions"]:
            rows = [
                [name, f"{figure(before)} ms", f"{figure(after)} ms", f"{after - before:+,.1f} ms"]
                for name, before, after in shift["functions"]
            ]
            lines += [
                f"Worse in the step {shift['step']}: {each.name}"
                for each in verdicts.worse_of(metrics)
                if each.any.get("step") == shift["step"]
            ]
            lines.append(f"Over all of the step {shift['step']}, the kernel's time moved most in:")
            lines += [f"  {line}" for line in align([["", *results["compared"], "change"], *rows])]
    return lines


def describe_series(results: Results) -> list[str]:
    """Only what a patch moved, so that the text suits a cover letter."""
    lines = []
    for step in series.steps_of(results):
        moved = [each for each in step.metrics if each.verdict in ("better", "worse")]
        lines.append(step.title)
        lines += dict.fromkeys(
            f"  {run['scenario']}: {run['script']['ending']}" for run in step.runs
        )
        lines += _table(moved, step.sides, ["before", "after"])
        lines += [f"  {summary(step.metrics)}"] if step.metrics else []
        lines.append("")
    return lines


def describe_kernels(results: Results) -> list[str]:
    lines = []
    for side in sides_of(results, results["runs"]):
        runs = [run for run in results["runs"] if run["side"] == side]
        for kernel in {run["kernel"]["build_id"]: run["kernel"] for run in runs}.values():
            lines.append(
                f"{side}: Linux {kernel['release']} + {len(kernel['patches'])} patches,"
                f" build {kernel['build_id'][:12]}"
            )
        lines += [
            f"  in {run['scenario']}, {boot['node']} had a bad start and was booted again"
            for run in runs
            for boot in run["boots"]
            if boot["stalls"]
        ]
    return lines


def summary(metrics: list[Metric]) -> str:
    tally = Counter[str | None](each.verdict for each in metrics)
    words = ["better", "worse", "same", "inconclusive", *(["coarse"] if tally["coarse"] else [])]
    return ", ".join(f"{tally[word]} {word}" for word in words)


def _worse(metrics: list[Metric]) -> list[str]:
    return [f"  worse in {each.scenario}: {each.name}" for each in verdicts.worse_of(metrics)]


def opening(results: Results, metrics: list[Metric]) -> list[str]:
    """What a reader must not miss: the verdict, what went wrong and where, and the command."""
    lines = []
    if verdict := results.get("verdict"):
        lines.append(f"Verdict: {verdict['word']}: {verdict['cause']}")
    for failure in results.get("failures", []):
        step = f", in {failure['step']}" if failure["step"] else ""
        lines.append(
            f"FAILED: {failure['scenario']} on {failure['side']}{step}: {failure['ending']}"
        )
        lines += [f"  {line}" for line in failure["message"].splitlines()[:1]]
    if not results["complete"]:
        lines.append("INCOMPLETE: the run stopped early.")
    if metrics:
        lines += [summary(metrics), *_worse(metrics)]
        for side in sides_beside(results):
            against = verdicts.judge(results, (side, results["compared"][1]))
            lines += [f"Against {side}: {summary(against)}", *_worse(against)]
    if command := results.get("command"):
        lines.append(f"Command: {shlex.join(command)}")
    return lines


def notes(results: Results, metrics: list[Metric]) -> list[str]:
    runs, host = results["runs"], results["host"]
    before, after = results["compared"]
    paired = [each for each in metrics if each.comparison]
    boots = sorted({len(each.by_side[side]) for each in paired for side in (before, after)})
    sentences = []
    if paired:
        margins = verdicts.MARGINS
        sentences += [
            f"Medians; boots of each kernel: {' or '.join(map(str, boots))}."
            " Less is better, except in rates"
            f" (/s). The ratio is {before}/{after}. The intervals hold together with"
            f" {1 - verdicts.RISK:.0%} confidence. Same: the whole interval is within"
            f" {margins['wall']:.0%} for wall-clock figures, or {margins['instructions']:.0%} for"
            " others. Better and worse: all of it is beyond that."
        ]
    if 1 in boots:
        sentences.append("One boot gives no interval. For one, measure with --rounds 2 or more.")
    elif any(each.verdict == "inconclusive" for each in metrics):
        sentences.append(
            "Inconclusive: the interval, before rounding, reaches across that margin."
            " Measuring again with a larger --budget may decide it."
        )
    if any(each.verdict == "coarse" for each in metrics):
        sentences.append("Coarse: the figure moves in steps that are too large to judge by.")
    if any(each.any["clock"] == "instructions" for each in metrics):
        sentences.append("* Instruction clock: one emulated guest, 1 ns for each instruction.")
    if any(run["side"] == CONTROLS for run in runs):
        sentences.append(
            "The control is stock with a deliberate regression. It shows no gain of ours."
        )
    guests = sorted({f"{_ACCELERATORS[r['accelerator']]}, {r['clocksource']} clock" for r in runs})
    sentences.append(
        f"Guests: {'; '.join(guests) or 'none booted'}. Platform: {results['platform']},"
        f" on {host['cores']} cores of {host['cpu']}."
    )
    sentences += [
        f"NOT THE LOCKED PACKAGE: {drift['package']} is {drift['used']}, not {drift['locked']}."
        for drift in results["package_drift"]
    ]
    sentences += results.get("remarks", [])
    return sentences


def render(results: Results) -> str:
    metrics = verdicts.judge(results)
    lines = [*opening(results, metrics), ""]
    if lint := describe_lint(results):
        lines += ["Lint", *(f"  {line}" for line in lint), ""]
    for scenario, runs in scenarios_of(results).items():
        own = [each for each in metrics if each.scenario == scenario]
        sides = sides_of(results, runs)
        lines += [scenario, *(f"  {line}" for line in describe_checks(runs, sides))]
        lines += _table(own, sides)
        lines += [*(f"  {line}" for line in describe_shifts(results, scenario, own)), ""]
    if patches := describe_series(results):
        lines += ["Patch by patch, each against the kernel just before it", "", *patches]
    lines += describe_kernels(results)
    for note in notes(results, metrics):
        lines += textwrap.wrap(note, MAIL_WIDTH)
    return inert("\n".join(lines)) + "\n"
