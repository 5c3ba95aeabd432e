"""From a trial's figures to its verdict. Lack of evidence is never good."""

from collections.abc import Collection

from netproof.program.processes import say
from netproof.report.verdicts import TOLERANCES, Metric, worse_of
from netproof.results import Judgement

_WORST_FIRST = ["bad", "untestable", "undecided", "good"]


def in_doubt(metrics: list[Metric], hopeful: Collection[str] = ()) -> list[Metric]:
    """Return the figures that more boots could settle, unless one has settled the verdict.

    The `hopeful` scripts have shown no cure, and so must show a gain.
    """
    if worse_of(metrics):
        return []
    gainless = {name for name in hopeful if not gain_of(name, metrics)}
    return [
        each
        for each in metrics
        if each.is_undecided
        or each.looks_worse
        or (each.scenario in gainless and each.verdict == "inconclusive")
    ]


def gain_of(script: str, metrics: list[Metric]) -> Judgement | None:
    names = [each.name for each in metrics if (each.scenario, each.verdict) == (script, "better")]
    cause = f"{script} passes on both kernels, and is better in: {'; '.join(names)}"
    return Judgement(word="good", cause=cause) if names else None


def untestable(error: Exception) -> Judgement:
    say(f"error: {error}")
    return Judgement(word="untestable", cause=str(error).splitlines()[0].removesuffix(":"))


def weigh(parts: list[Judgement]) -> Judgement:
    """The worst part decides."""
    word = min((each["word"] for each in parts), key=_WORST_FIRST.index)
    return Judgement(word=word, cause="; ".join(p["cause"] for p in parts if p["word"] == word))


def conclude(faults: list[str], metrics: list[Metric]) -> Judgement:
    if faults := faults + [f"{each.name} is worse" for each in worse_of(metrics)]:
        return Judgement(word="bad", cause="; ".join(faults))
    # A figure that only one kernel gives cannot be compared.
    if names := [each.name for each in metrics if each.is_undecided or not each.verdict]:
        cause = f"a slowdown is not ruled out in: {'; '.join(names)}. Try a larger --budget"
        return Judgement(word="undecided", cause=cause)
    clocks = {each.any["clock"] for each in metrics if each.verdict != "coarse"}
    if not metrics:
        return Judgement(word="good", cause="no check failed, and no figure was measured")
    if not clocks:
        return Judgement(word="undecided", cause="every figure is too coarse to judge by")
    limits = {
        f"{TOLERANCES[clock]:.0%} worse{' on the wall clock' if clock == 'wall' else ''}"
        for clock in clocks
    }
    cause = f"no check failed, and no figure is {', or '.join(sorted(limits))}"
    return Judgement(word="good", cause=cause)
