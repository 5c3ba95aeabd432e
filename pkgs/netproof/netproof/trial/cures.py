"""From a script's runs without and with a change, to what they show."""

from collections.abc import Mapping, Sequence

from netproof.linux.selftests import EXIT_STATUS, Outcome
from netproof.results import Judgement, Run

_WORST_FIRST: list[Outcome] = ["failed", "skipped", "passed"]
MOST_NAMED = 3


def worst_of(runs: Sequence[Run]) -> dict[str, Outcome]:
    """One failure in any number of boots is a failure."""
    names = dict.fromkeys(name for run in runs for name in run["checks"])
    return {
        name: min(
            (run["checks"][name] for run in runs if name in run["checks"]), key=_WORST_FIRST.index
        )
        for name in names
    }


def _listed(script: str, names: Sequence[str]) -> str:
    subtests = [name.removesuffix(" #1") for name in names if name != EXIT_STATUS]
    if not subtests:
        return script
    more = f" and {len(subtests) - MOST_NAMED} more" if subtests[MOST_NAMED:] else ""
    return f"{script} ({'; '.join(subtests[:MOST_NAMED])}{more})"


def conclude(
    script: str, before: Mapping[str, Outcome], after: Mapping[str, Outcome], *, is_guard: bool
) -> Judgement:
    failing = [name for name in after if after[name] == "failed"]
    anyway = [name for name in failing if before.get(name) == "failed"]
    lost = [name for name in before if before[name] == "passed" != after.get(name)]
    if broken := list(dict.fromkeys([name for name in failing if name not in anyway] + lost)):
        return Judgement(
            word="bad", cause=f"{_listed(script, broken)} does not pass with your change"
        )
    # A guard forgives the subtests that fail anyway, if others are left to show something.
    if anyway and not (is_guard and anyway != [EXIT_STATUS] and "passed" in after.values()):
        cause = f"{_listed(script, anyway)} fails with your change, as it does without"
        return Judgement(word="bad", cause=cause)
    if after[EXIT_STATUS] == "skipped" and "passed" not in after.values():
        return Judgement(word="untestable", cause=f"{script} skips itself")

    cured = [name for name in before if before[name] != "passed" == after.get(name)]
    # A subtest that is no longer run can make a selftest's exit status look like a cure.
    if dodged := [
        name for name in before if before[name] == "failed" and name not in cured + anyway
    ]:
        cause = f"{_listed(script, dodged)} fails without your change, and is not run with it"
        return Judgement(word="undecided", cause=cause)
    if cured:
        verb = "fails" if any(before[name] == "failed" for name in cured) else "is skipped"
        cause = f"{_listed(script, cured)} {verb} without your change, and passes with it"
        return Judgement(word="good", cause=cause)
    if is_guard:
        return Judgement(word="good", cause=f"{script} does no worse with your change")
    return Judgement(
        word="undecided", cause=f"{script} passes without your change too, so it shows no cure"
    )
