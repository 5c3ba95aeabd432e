"""Runs the scenarios without and with the user's change, and finds what the change broke."""

from dataclasses import replace
from pathlib import Path

from netproof.contract.request import Request
from netproof.errors import NetproofError, UntestableError
from netproof.program.experiment import Experiment, Job, JobError, new_folder
from netproof.program.manifest import Manifest
from netproof.program.nix import Nix
from netproof.program.processes import say
from netproof.program.rounds import Effort, Rounds
from netproof.program.selection import Selection
from netproof.report import verdicts
from netproof.results import Judgement
from netproof.trial import gate
from netproof.trial.kernel import VARIANT, Trial, prepare

WITHOUT, WITH = "without", "with"


def judge(
    manifest: Manifest,
    trial: Trial,
    selection: Selection,
    effort: Effort,
    out_dir: Path | None,
    *,
    profile: bool,
) -> Judgement:
    nix = prepare(manifest, trial)
    out_dir = new_folder(out_dir)
    drivers = _build(nix, trial, selection)
    experiment = Experiment(manifest, (WITHOUT, WITH), out_dir)
    with experiment.recording():
        try:
            faults = _run(experiment, drivers, selection, effort, profile=profile)
        except (JobError, UntestableError) as error:
            say(f"error: {error}")
            verdict = Judgement(word="untestable", cause=str(error).splitlines()[0])
        else:
            verdict = gate.conclude(faults, verdicts.judge(experiment.results))
        experiment.results["verdict"] = verdict
    return verdict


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
    effort: Effort,
    *,
    profile: bool,
) -> list[str]:
    """Return what fails only with the change. A failed check ends the measuring."""
    failed: list[str] = []

    def passes_checks() -> bool:
        for scenario in selection.checked:
            names = _check(experiment, scenario, drivers[scenario], selection.request)
            failed.extend(f"{name} fails" for name in names)
        return not failed

    measured = {scenario: drivers[scenario] for scenario in selection.measured}
    rounds = Rounds(experiment, measured, selection, effort)
    try:
        rounds.run_first(passes_checks)
        if not failed:
            rounds.run_more(gate.in_doubt)
            if profile:
                rounds.profile()
    except JobError as error:
        job = error.job
        if job.side == WITHOUT or error.cause.outcome["ending"] == "no boot":
            raise
        say(f"{error}\nseeing whether that run passes without your change")
        driver = drivers[job.scenario][WITHOUT]
        experiment.run(replace(job, side=WITHOUT, driver=driver, name=f"{job.name}-again"))
        return [f"a run of {job.scenario} fails"]
    return failed


def _check(
    experiment: Experiment, scenario: str, drivers: dict[str, Path], request: Request
) -> list[str]:
    def failures(side: str, request: Request) -> list[str]:
        try:
            experiment.run(Job(scenario, side, drivers[side], request, "checks", "check"))
        except JobError as error:
            if not error.cause.ran_every_step:
                raise
            say(str(error))
        outcomes = [run["checks"] for run in experiment.results["runs"] if run["checks"]][-1]
        return [name for name, outcome in outcomes.items() if outcome == "failed"]

    request = request | Request(other_half=True)
    if not (failed := failures(WITH, request)):
        return []
    say("seeing whether those checks pass without your change")
    anyway = failures(WITHOUT, request | Request(steps=failed))
    if anyway == failed:
        raise UntestableError(f"these fail without your change too: {', '.join(anyway)}")
    return [name for name in failed if name not in anyway]
