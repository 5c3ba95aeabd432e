"""The flags that several commands share."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from netproof.program.manifest import Manifest, load_manifest
from netproof.program.rounds import Effort

# The full benchmarks take about this many times as long.
FULL_BUDGET_FACTOR = 6


def positive(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text) or int(text) == 0:
        raise ArgumentTypeError(f"expected a whole number above 0, found {text!r}")
    return int(text)


def size(text: str) -> tuple[str, int]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"expected NAME=NUMBER, found {text!r}")
    return name, positive(value)


def add_measuring(command: ArgumentParser, usual: Effort) -> None:
    """`usual` is for one scenario."""
    add = command.add_argument
    add("--out", type=Path, metavar="DIR", help="folder for the results (default: results/DATE)")
    add("--full", action="store_true", help="every benchmark, at its full size")
    add("--step", action="append", default=[], metavar="NAME", help="only this step; may recur")
    add(
        "--size",
        type=size,
        action="append",
        default=[],
        metavar="NAME=N",
        help="set one of the benchmarks' sizes, such as vlans=1000; may recur",
    )
    add(
        "--rounds",
        type=positive,
        metavar="N",
        help=f"boots of each kernel (default: {usual.rounds}, and more within the budget)",
    )
    add(
        "--budget",
        type=positive,
        metavar="MINUTES",
        help="measure figures in doubt again while the whole run fits into this time"
        f" (default: {usual.minutes} for each scenario, {usual.minutes * FULL_BUDGET_FACTOR} with"
        " --full, and none with --rounds)",
    )
    add("--each", action="store_true", help="give the figures patch by patch")
    add("--profile", action="store_true", help="profile every step, not only those that are worse")


def add_timeout(command: ArgumentParser, usual: str) -> None:
    command.add_argument(
        "--timeout",
        type=positive,
        metavar="SECONDS",
        help=f"how long a script may run; four times that on a debug kernel (default: {usual})",
    )


def effort_of(options: Namespace, scenarios: int, usual: Effort) -> Effort:
    minutes = usual.minutes * scenarios * (FULL_BUDGET_FACTOR if options.full else 1)
    if options.rounds:
        return Effort(options.rounds, options.budget or 0)
    return Effort(usual.rounds, options.budget or minutes)


def add_linux(command: ArgumentParser) -> None:
    command.add_argument("--linux", metavar="VERSION", help="version of Linux (default: 6.12)")


def add_source(command: ArgumentParser) -> None:
    add_linux(command)
    add = command.add_argument
    add("--source", type=Path, metavar="PATH", help="build all kernels from this tree")


def manifest_of(options: Namespace) -> Manifest:
    return load_manifest(options.linux, options.source)


def add_junit(command: ArgumentParser) -> None:
    command.add_argument(
        "--junit", type=Path, metavar="FILE", help="write the outcomes there as JUnit XML"
    )
