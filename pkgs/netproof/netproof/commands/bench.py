"""`netproof bench`: fresh runs on the stock and the patched kernel."""

import json
import os
import re
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from netproof import report
from netproof.errors import NetproofError
from netproof.harness import console
from netproof.harness.run import LOG_PREFIX, MODE
from netproof.manifest import Manifest, require_known, variants_of
from netproof.nix import Nix
from netproof.processes import say, supervised
from netproof.results import FORMAT_VERSION, RESULTS_FILE, RUN_FILE, Host, Results, write_json


def bench(
    manifest: Manifest, scenarios: list[str], out_dir: Path | None, beside: Manifest | None
) -> int:
    require_known("scenario", scenarios, manifest["scenarios"])
    if beside and beside["version"] == manifest["version"]:
        raise NetproofError(f"stock {beside['version']} is measured anyway; leave out --beside")
    started = datetime.now(UTC)
    out_dir = out_dir or Path("results", f"{started:%Y%m%d-%H%M%S}")
    _require_unused(out_dir)

    # Everything is built first, so that no build disturbs a measurement.
    nix = Nix(manifest)
    drivers = {}
    for scenario in scenarios or manifest["scenarios"]:
        for variant in variants_of(manifest, scenario):
            say(f"building {scenario} on the {variant} kernel")
            drivers[f"{scenario}-{variant}"] = nix.driver(scenario, variant)
        if beside:
            say(f"building {scenario} on the stock kernel of Linux {beside['version']}")
            drivers[f"{scenario}-{beside['version']}-stock"] = Nix(beside).driver(scenario, "stock")

    results = Results(
        format_version=FORMAT_VERSION,
        started=started.isoformat(timespec="seconds"),
        complete=False,
        platform=manifest["platform"],
        host=_describe_host(),
        package_drift=manifest["package_drift"],
        runs=[],
    )
    try:
        for name, driver in drivers.items():
            _measure(driver, out_dir / name, results)
        results["complete"] = True
    finally:
        text = report.render(results)
        write_json(out_dir / RESULTS_FILE, results)
        (out_dir / "report.txt").write_text(text)
        print(f"\n{text}Results and logs: {out_dir}")
    return 0


def _require_unused(out_dir: Path) -> None:
    try:
        out_dir.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out_dir).close()
    except OSError as error:
        raise NetproofError(f"cannot write results to {out_dir}: {error.strerror}") from error
    if (out_dir / RESULTS_FILE).exists() or any(out_dir.glob(f"*/{RUN_FILE}")):
        raise NetproofError(f"{out_dir} already holds results; choose another folder with --out")


def _describe_host() -> Host:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return Host(cpu=model[1] if model else "an unknown CPU", cores=len(os.sched_getaffinity(0)))


def _measure(driver: Path, run_dir: Path, results: Results) -> None:
    """Run a driver. What it measured goes into the results even if it then fails."""
    run_dir.mkdir(exist_ok=True)
    log_file = run_dir / "driver.log"
    command = [str(driver), "-o", str(run_dir.resolve())]
    try:
        # The driver's sockets have fixed names, so each run gets its own folder for them.
        with (
            tempfile.TemporaryDirectory(prefix="netproof-") as state,
            log_file.open("w") as log,
            supervised(command, {MODE: "bench", "XDG_RUNTIME_DIR": state}, merge_errors=True) as (
                process,
                output,
            ),
        ):
            for line in output:
                log.write(line)
                if line.startswith(LOG_PREFIX):
                    print(line, end="", file=sys.stderr, flush=True)
            status = process.wait()
    finally:
        if (run_dir / RUN_FILE).exists():
            results["runs"].append(json.loads((run_dir / RUN_FILE).read_text()))
    if status != 0:
        ending = console.tail(log_file.read_text(), console.TRACE_LINES + 20)
        raise NetproofError(f"{run_dir.name} failed; {log_file} ends with:\n{ending}")
