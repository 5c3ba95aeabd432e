"""Results as plain text, for the terminal and for report.txt."""

import math
from statistics import median

from netproof.results import CONTROLS, Measurement, Results, Run

_ACCELERATORS = {"kvm": "KVM", "tcg": "emulated (TCG)"}


def figure(value: float) -> str:
    """Three significant digits, or all the whole ones, and never an exponent."""
    if value == int(value):
        return f"{value:,.0f}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def ratio(stock: list[float], patched: list[float]) -> str:
    if median(stock) <= 0 or median(patched) <= 0:
        return "-"
    return f"{figure(median(stock) / median(patched))}x"


def _cell(measurement: Measurement | None) -> str:
    if measurement is None:
        return "-"
    return f"{figure(median(measurement['samples']))} {measurement['unit']}"


def _align(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    ]


def _version(run: Run) -> str:
    return ".".join(run["kernel"]["release"].split(".")[:2])


def _columns(runs: list[Run]) -> dict[str, dict[str, Measurement]]:
    """Name each run by its kernel. One of another version than the first has that in its name."""
    columns = {}
    for run in runs:
        variant = run["kernel"]["variant"]
        name = variant if _version(run) == _version(runs[0]) else f"{variant} {_version(run)}"
        columns[name] = {each["name"]: each for each in run["measurements"]}
    return columns


def _table(scenario: str, runs: list[Run]) -> list[str]:
    others = _columns(runs)
    stock, patched = others.pop("stock", {}), others.pop("patched", {})
    headings = ["control" if name == CONTROLS else name for name in others]
    rows = [[scenario, "stock", "patched", "stock/patched", "n", *headings]]
    for name, either in (stock | patched).items():
        before, after = stock.get(name), patched.get(name)
        gain = ratio(before["samples"], after["samples"]) if before and after else "-"
        label = f"  {name}{' *' if either['clock'] == 'instructions' else ''}"
        rows.append([label, _cell(before), _cell(after), gain, str(len(either["samples"]))])
        rows[-1] += [_cell(column.get(name)) for column in others.values()]
    return _align(rows)


def _describe(run: Run) -> list[str]:
    kernel = run["kernel"]
    slowest = max(boot["seconds"] for boot in run["boots"])
    summary = (
        f"  {kernel['variant']}: Linux {kernel['release']} + {len(kernel['patches'])} patches,"
        f" build {kernel['build_id'][:12]}, {_ACCELERATORS[run['accelerator']]},"
        f" {run['clocksource']} clock, slowest boot {slowest:.1f} s"
    )
    retried = [boot["node"] for boot in run["boots"] if boot["stalls"]]
    return [summary, *(f"    {node} stalled before init and was booted again" for node in retried)]


def render(results: Results) -> str:
    lines: list[str] = []
    for scenario in dict.fromkeys(run["scenario"] for run in results["runs"]):
        runs = [run for run in results["runs"] if run["scenario"] == scenario]
        lines += [*_table(scenario, runs), ""]
        lines += [line for run in runs for line in _describe(run)]
        lines.append("")
    host = results["host"]
    lines.append("Medians of n samples; less is better, except in rates (/s).")
    lines.append("Times are wall-clock, read in the guest.")
    if any(run["kernel"]["variant"] == CONTROLS for run in results["runs"]):
        lines.append("The control is stock with a deliberate regression. It shows no gain of ours.")
    if any(m["clock"] == "instructions" for run in results["runs"] for m in run["measurements"]):
        lines.append("* Instruction clock instead: one emulated guest, 1 ns for each instruction.")
    lines.append(f"Platform: {results['platform']}, on {host['cores']} cores of {host['cpu']}.")
    lines += [
        f"NOT THE LOCKED PACKAGE: {drift['package']} is {drift['used']}, not {drift['locked']}."
        for drift in results["package_drift"]
    ]
    if not results["complete"]:
        lines.append("INCOMPLETE: the benchmark stopped early.")
    return "\n".join(lines) + "\n"
