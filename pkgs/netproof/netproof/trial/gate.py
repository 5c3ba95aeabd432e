"""From a trial's figures to its verdict. Lack of evidence is never good."""

from netproof.report.verdicts import TOLERANCES, Metric
from netproof.results import Judgement


def in_doubt(metrics: list[Metric]) -> list[Metric]:
    """Return the figures that more boots could settle, unless one has settled the verdict."""
    if any(each.verdict == "worse" for each in metrics):
        return []
    return [each for each in metrics if each.is_undecided or each.looks_worse]


def conclude(faults: list[str], metrics: list[Metric]) -> Judgement:
    if faults := faults + [f"{each.name} is worse" for each in metrics if each.verdict == "worse"]:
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
