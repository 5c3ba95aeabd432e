"""Runs what must fail without a change and pass with it: scripts, selftests and proofs."""

from collections.abc import Mapping
from dataclasses import replace

from netproof.contract.driver import OUTPUT_FILE
from netproof.contract.request import Request
from netproof.errors import NetproofError
from netproof.program.drivers import Driver
from netproof.program.experiment import Experiment, Job, JobError
from netproof.program.processes import say
from netproof.program.scripts import ScriptTest
from netproof.results import WITH, WITHOUT, Judgement
from netproof.text import tail
from netproof.trial import cures
from netproof.trial.symbols import Symbols

# The shell's statuses for a command that it cannot run, or cannot find.
NO_SUCH_COMMAND = {126, 127}
# A timeout on one kernel shows nothing if the other takes over this part of the limit.
NEAR_THE_LIMIT = 0.5
SHOWN_LINES, SHOWN_CHARACTERS = 10, 2000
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
    errors = [error for error in experiment.run_together(jobs) if error]
    for error in errors:
        _show(experiment, error)
    before, after = (
        [run for run in experiment.runs_of(name, side) if "script" in run]
        for side in (WITHOUT, WITH)
    )
    for error in errors:
        outcome, side = error.cause.outcome, error.job.side
        if outcome["ending"] == "bad figure":
            raise NetproofError(f"{name}: {outcome['message']}")
        # What happens to the kernel without the change before the script starts is no symptom.
        if outcome["ending"] in ("no boot", "error") or (side == WITHOUT and len(before) < boots):
            raise error
    endings = {side: _abnormal(errors, side) for side in (WITHOUT, WITH)}
    if endings[WITH]:
        return Judgement(word="bad", cause=f"{name} fails with your change: {endings[WITH]}")

    outcomes = cures.worst_of(before), cures.worst_of(after)
    verdict = cures.conclude(name, *outcomes, is_guard=is_guard)
    is_alike = outcomes[0] == outcomes[1] and verdict["word"] != "good"
    missing = (alias for run in after for alias in run["script"]["missing_modules"])
    if {*outcomes[1].values()} != {"passed"} and (flags := symbols.for_modules(missing)):
        lack = f"{name} needs what this kernel lacks; add {flags}"
        if is_alike:
            return Judgement(word="untestable", cause=lack)
        say(lack)
    if is_alike and {run["script"]["status"] for run in before + after} <= NO_SUCH_COMMAND:
        return Judgement(word="untestable", cause=f"{name} runs a command that the guest lacks")
    if verdict["word"] == "good" and endings[WITHOUT]:
        verdict["cause"] += f" (without: {endings[WITHOUT]})"
        only_slow = {e.cause.outcome["ending"] for e in errors if e.job.side == WITHOUT} == {"hang"}
        if only_slow and max(run["script"]["part_of_limit"] for run in after) > NEAR_THE_LIMIT:
            cause = f"{name} comes near its time limit on both kernels; give a larger --timeout"
            return Judgement(word="undecided", cause=cause)
    return verdict


def _abnormal(errors: list[JobError], side: str) -> str:
    """Say what first ended a run of that side, other than the script's own exit."""
    outcomes = (error.cause.outcome for error in errors if error.job.side == side)
    messages = (each["message"] for each in outcomes if each["ending"] != "assertion")
    return next(messages, "").partition("\n")[0].removesuffix(":")


def _show(experiment: Experiment, error: JobError) -> None:
    text = "\n".join(error.cause.outcome["message"].splitlines()[:SHOWN_TRACE_LINES])
    log = experiment.folder_of(error.job) / OUTPUT_FILE
    if log.exists() and (output := tail(log.read_text(errors="replace"), SHOWN_LINES)):
        text += f"\n--- the last lines of {log} ---\n{output[-SHOWN_CHARACTERS:]}"
    say(f"{error.job.side}: {text}")


def prove_steps(
    experiment: Experiment, scenario: str, steps: list[str], drivers: Mapping[str, Driver]
) -> Judgement:
    """For the proofs that demand their cure."""

    def job(side: str, name: str, wanted: list[str], *, cured: bool) -> Job:
        return Job(scenario, side, drivers[side], Request(steps=wanted, cured=cured), name, "check")

    say(f"looking for the symptom of {', '.join(steps)} without your change, and its cure with it")
    jobs = [job(WITHOUT, "symptom", steps, cured=False), job(WITH, "cure", steps, cured=True)]
    symptom, cure = errors = experiment.run_together(jobs)
    for error in filter(None, errors):
        if error.cause.outcome["ending"] == "no boot":
            raise error
        say(str(error))
    if cure:
        step = cure.cause.outcome["step"] or scenario
        return Judgement(word="bad", cause=f"{step} shows no cure with your change")
    if symptom:
        step = symptom.cause.outcome["step"] or scenario
        return Judgement(word="undecided", cause=f"{step} shows no symptom without your change")

    say("making sure that the cure does not show without your change")
    jobs = [
        replace(job(WITHOUT, f"no-cure-{number}", [step], cured=True), is_control=True)
        for number, step in enumerate(steps, 1)
    ]
    for step, failure in zip(steps, experiment.run_together(jobs), strict=True):
        if failure is None:
            return Judgement(
                word="undecided", cause=f"{step} shows its cure without your change too"
            )
        if failure.cause.outcome["ending"] == "no boot":
            raise failure
    return Judgement(word="good", cause=f"your change cures {', '.join(steps)}")
