"""Runs what must fail without a change and pass with it: scripts, selftests and proofs."""

from collections.abc import Mapping

from netproof.contract.driver import OUTPUT_FILE
from netproof.contract.request import Request
from netproof.program.drivers import Driver
from netproof.program.experiment import Experiment, Job
from netproof.program.processes import say
from netproof.program.scripts import ScriptTest
from netproof.results import WITH, WITHOUT, Judgement
from netproof.text import tail
from netproof.trial import cures
from netproof.trial.symbols import Symbols

SHOWN_LINES = 10
# A long trace is in the run's folder.
SHOWN_TRACE_LINES = 70


def prove_script(
    experiment: Experiment,
    test: ScriptTest,
    drivers: Mapping[str, Driver],
    symbols: Symbols,
    *,
    boots: int,
    is_guard: bool,
) -> Judgement:
    """The kernels run side by side, so that the host's load is the same for both."""
    name = test.script["name"]
    jobs = [
        Job(name, side, driver, test.request, f"run-{number}", "script")
        for number in range(1, boots + 1)
        for side, driver in drivers.items()
    ]
    say(f"running {name} without and with your change")
    for job, error in zip(jobs, experiment.run_together(jobs), strict=True):
        if error is None:
            continue
        outcome, log = error.cause.outcome, experiment.folder_of(job) / OUTPUT_FILE
        if outcome["ending"] in ("no boot", "error"):
            raise error
        trace = "\n".join(outcome["message"].splitlines()[:SHOWN_TRACE_LINES])
        if output := tail(log.read_text(errors="replace"), SHOWN_LINES)[-2000:]:
            trace += f"\n--- end of {log} ---\n{output}"
        say(f"{job.side}: {trace}")

    before, after = (
        [
            run
            for run in experiment.results["runs"]
            if (run["scenario"], run["side"]) == (name, side)
        ]
        for side in (WITHOUT, WITH)
    )
    outcomes = cures.worst_of(before), cures.worst_of(after)
    verdict = cures.conclude(name, *outcomes, is_guard=is_guard)
    missing = (alias for run in after for alias in run["script"]["missing_modules"])
    if {*outcomes[1].values()} != {"passed"} and (flags := symbols.for_modules(missing)):
        lack = f"{name} needs what this kernel lacks; add {flags}"
        if outcomes[0] == outcomes[1] and not (is_guard and verdict["word"] == "good"):
            return Judgement(word="untestable", cause=lack)
        say(lack)
    return verdict


def prove_steps(
    experiment: Experiment, scenario: str, steps: list[str], drivers: Mapping[str, Driver]
) -> Judgement:
    """For the proofs that demand their cure."""
    jobs = [
        Job(
            scenario, side, drivers[side], Request(steps=steps, cured=side == WITH), "cure", "check"
        )
        for side in (WITHOUT, WITH)
    ]
    say(f"looking for the symptom of {', '.join(steps)} without your change, and its cure with it")
    without, with_ = errors = experiment.run_together(jobs)
    for error in filter(None, errors):
        if error.cause.outcome["ending"] == "no boot":
            raise error
        say(str(error))
    if with_:
        step = with_.cause.outcome["step"] or scenario
        return Judgement(word="bad", cause=f"{step} shows no cure with your change")
    if without:
        step = without.cause.outcome["step"] or scenario
        return Judgement(word="undecided", cause=f"{step} shows no symptom without your change")
    return Judgement(word="good", cause=f"your change cures {', '.join(steps)}")
