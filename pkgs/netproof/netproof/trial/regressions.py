"""Runs checks and benchmarks without and with the user's change, and finds what it broke."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from netproof.contract.request import Request
from netproof.errors import UntestableError
from netproof.program.drivers import Driver
from netproof.program.experiment import Experiment, Job, JobError
from netproof.program.processes import say
from netproof.program.rounds import Drivers, Rounds
from netproof.report.verdicts import Metric
from netproof.results import WITH, WITHOUT


def find(
    rounds: Rounds, drivers: Drivers, in_doubt: Callable[[list[Metric]], list[Metric]]
) -> list[str]:
    """Return what fails only with the change. A failed check ends the measuring."""
    experiment, selection = rounds.experiment, rounds.selection
    failed: list[str] = []

    def passes_checks() -> bool:
        for scenario, steps in selection.checked.items():
            request = selection.request | Request(steps=steps)
            names = _check(experiment, scenario, drivers[scenario], request)
            failed.extend(f"{name} fails" for name in names)
        return not failed

    try:
        rounds.run_first(passes_checks)
        if not failed:
            rounds.run_more(in_doubt)
    except JobError as error:
        job = error.job
        if job.side == WITHOUT or error.cause.outcome["ending"] == "no boot":
            raise
        say(f"{error}\nseeing whether that run passes without your change")
        driver = drivers[job.scenario][WITHOUT]
        experiment.run(replace(job, side=WITHOUT, driver=driver, name=f"{job.name}-again"))
        return [f"a run of {job.scenario} fails{'' if job.side == WITH else f' {job.side}'}"]
    return failed


def _check(
    experiment: Experiment, scenario: str, drivers: Mapping[str, Driver], request: Request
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
