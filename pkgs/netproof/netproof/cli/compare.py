"""`netproof compare`: saved results, on their own or one against another."""

from pathlib import Path

from netproof.program.manifest import require_known
from netproof.report import plain, stored
from netproof.results import Results, Run


def compare(old: Path, new: Path | None, side: str | None, out_dir: Path | None) -> int:
    results = stored.load(old)
    if new:
        results = _joined(results, stored.load(new), side)
    if out_dir:
        stored.require_unused(out_dir)
        stored.save(results, out_dir)
    print(plain.render(results), end="")
    return 0


def _runs_of(results: Results, side: str | None, label: str) -> list[Run]:
    side = side or results["compared"][1]
    require_known(f"{label} kernel", [side], sorted({run["side"] for run in results["runs"]}))
    runs = [run.copy() for run in results["runs"] if run["side"] == side]
    for run in runs:
        run["side"] = label
    return runs


def _joined(old: Results, new: Results, side: str | None) -> Results:
    joined = new.copy()
    joined["compared"] = ("old", "new")
    joined["runs"] = _runs_of(old, side, "old") + _runs_of(new, side, "new")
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
