"""`netproof try`: a verdict on the user's own kernel, with exit codes for `git bisect run`."""

from pathlib import Path

from netproof import verdicts
from netproof.drivers import RunError
from netproof.errors import NetproofError, UntestableError
from netproof.experiment import Experiment, Job, new_folder
from netproof.harness.request import Request
from netproof.manifest import Manifest
from netproof.nix import Nix
from netproof.processes import say
from netproof.selection import Selection
from netproof.text import inert
from netproof.trial import VARIANT, Trial, prepare

GOOD, BAD, UNTESTABLE = 0, 1, 125
# Stops a bisection, where 1 or 2 would mark every commit as bad.
BAD_INPUT = 128
WITHOUT, WITH = "without", "with"


def try_(
    manifest: Manifest,
    trial: Trial,
    selection: Selection,
    out_dir: Path | None,
    *,
    rounds: int,
    profile: bool,
) -> int:
    try:
        nix = prepare(manifest, trial)
        out_dir = new_folder(out_dir)
        drivers = _build(nix, trial, selection)
        experiment = Experiment(manifest, (WITHOUT, WITH), out_dir)
        with experiment.recording():
            faults = _run(experiment, drivers, selection, rounds, profile=profile)
    except UntestableError as error:
        say(f"error: {error}")
        return _conclude(UNTESTABLE, "untestable")
    except RunError as error:
        say(f"error: {error}")
        if error.has_booted and error.run_dir.parent.name.endswith(f"-{WITH}"):
            return _conclude(BAD, "bad: a run failed")
        return _conclude(UNTESTABLE, "untestable")

    faults += [
        f"{metric.name} is worse"
        for metric in verdicts.judge(experiment.results)
        if metric.comparison and metric.comparison.verdict == "worse"
    ]
    if faults:
        return _conclude(BAD, "bad: " + "; ".join(faults))
    return _conclude(GOOD, "good: no check failed, and nothing was found worse")


def _conclude(status: int, verdict: str) -> int:
    print(f"Verdict: {inert(verdict)}")
    return status


def _build(nix: Nix, trial: Trial, selection: Selection) -> dict[str, dict[str, Path]]:
    drivers = {}
    for scenario in dict.fromkeys(selection.checked + selection.measured):
        say(f"building {scenario} and its kernels")
        drivers[scenario] = {WITHOUT: nix.driver(scenario, trial.base)}
        try:
            drivers[scenario][WITH] = nix.driver(scenario, VARIANT)
        except NetproofError as error:
            raise UntestableError("your kernel does not build; the reason is above") from error
    return drivers


def _run(
    experiment: Experiment,
    drivers: dict[str, dict[str, Path]],
    selection: Selection,
    rounds: int,
    *,
    profile: bool,
) -> list[str]:
    """Return the checks that fail. A kernel that fails any is not worth measuring."""
    failed = [
        name
        for scenario in selection.checked
        for name in _check(experiment, scenario, drivers[scenario], selection.request)
    ]
    if not failed:
        measured = {scenario: drivers[scenario] for scenario in selection.measured}
        experiment.measure(measured, selection, rounds)
        if profile:
            experiment.profile(measured, selection)
    return [f"{name} fails" for name in failed]


def _check(
    experiment: Experiment, scenario: str, drivers: dict[str, Path], request: Request
) -> list[str]:
    request = request | Request(other_half=True)
    try:
        experiment.run(Job(scenario, WITH, drivers[WITH], request, "checks", "check"))
    except RunError as error:
        if not error.only_assertions_failed:
            raise
        say(str(error))
    else:
        return []
    outcomes = experiment.results["runs"][-1]["checks"]
    request["steps"] = [name for name, outcome in outcomes.items() if outcome == "failed"]
    say("seeing whether those checks pass without your change")
    experiment.run(Job(scenario, WITHOUT, drivers[WITHOUT], request, "checks", "check"))
    return request["steps"]
