"""`netproof compare`: saved results, on their own or one against another."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from netproof.program.manifest import require_known
from netproof.report import markdown, plain, stored, verdicts
from netproof.results import Failure, Results, Run

PURPOSE = "compare two saved results"


def add_flags(command: ArgumentParser) -> None:
    add = command.add_argument
    add("old", type=Path, metavar="OLD", help="a results.json, or its folder")
    add("new", type=Path, nargs="?", metavar="NEW", help="without it, OLD's own report")
    add("--side", metavar="NAME", help="the kernel to take from each (default: the judged one)")
    add("--out", type=Path, metavar="DIR", help="write the comparison and its reports there")
    add("--markdown", action="store_true", help="print the tables as Markdown")
    add("--fail-if-worse", action="store_true", help="end with status 1 if a figure is worse")


def run(options: Namespace) -> int:
    results = stored.load(options.old)
    if options.new:
        results = _joined(results, stored.load(options.new), options.side)
    if options.out:
        stored.require_unused(options.out)
        stored.claim(results, options.out)
        stored.save(results, options.out)
    print((markdown if options.markdown else plain).render(results), end="")
    return int(options.fail_if_worse and bool(verdicts.worse_of(verdicts.judge(results))))


def _runs_of(results: Results, side: str | None, label: str) -> list[Run]:
    side = side or results["compared"][1]
    require_known(f"{label} kernel", [side], sorted({run["side"] for run in results["runs"]}))
    runs = [run.copy() for run in results["runs"] if run["side"] == side]
    for run in runs:
        run["side"] = label
    return runs


def _failures_of(results: Results, side: str | None, label: str) -> list[Failure]:
    side = side or results["compared"][1]
    return [each | {"side": label} for each in results.get("failures", []) if each["side"] == side]


def _joined(old: Results, new: Results, side: str | None) -> Results:
    joined = new.copy()
    joined["compared"] = ("old", "new")
    joined["runs"] = _runs_of(old, side, "old") + _runs_of(new, side, "new")
    # Each was judged against another kernel than the one that it is compared with here.
    joined.pop("verdict", None)
    joined.pop("lint", None)
    joined.pop("series", None)
    joined.pop("shifts", None)
    joined["command"] = ["netproof", *sys.argv[1:]]
    joined["failures"] = _failures_of(old, side, "old") + _failures_of(new, side, "new")
    joined["complete"] = old["complete"] and new["complete"]
    joined["package_drift"] = old["package_drift"] + new["package_drift"]
    joined["remarks"] = [
        f"Old is from {old['started']} and new from {new['started']}. They were not interleaved,"
        " so a wall-clock difference may be the host's."
    ]
    if (old["host"], old["platform"]) != (new["host"], new["platform"]):
        joined["remarks"].append(
            f"ANOTHER HOST: old ran on the {old['platform']} platform,"
            f" on {old['host']['cores']} cores of {old['host']['cpu']}."
        )
    return joined
