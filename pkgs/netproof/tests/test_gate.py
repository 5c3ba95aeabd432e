"""Simulated trials, which look after each round and stop as `try` does."""

import random
from collections import Counter

import pytest

from netproof.report.verdicts import judge
from netproof.results import counts, durations, in_steps_of, instructions, rates
from netproof.trial import gate


def verdict_of(runs):
    return gate.conclude([], judge({"compared": ("without", "with"), "runs": runs}))


def boot(side, *measurements):
    return {"scenario": "demo", "side": side, "measurements": list(measurements)}


def trial(dice, make, spread, factor, most_rounds=8):
    runs = []
    for number in range(1, most_rounds + 1):
        for side, scale in (("without", 1), ("with", factor)):
            runs.append(boot(side, make("cost", [1000 * scale * dice.lognormvariate(0, spread)])))
        if number > 1 and not gate.in_doubt(judge({"compared": ("without", "with"), "runs": runs})):
            break
    return verdict_of(runs)["word"]


def outcomes(make, spread, factor, trials):
    dice = random.Random(1)
    return Counter(trial(dice, make, spread, factor) for _ in range(trials))


@pytest.mark.parametrize(
    ("make", "spread", "factor"),
    [(instructions, 0.03, 1.1), (instructions, 0.2, 1.1), (durations, 0.3, 2), (rates, 0.3, 0.5)],
)
def test_a_slowdown_of_the_tolerance_is_seldom_good(make, spread, factor):
    assert outcomes(make, spread, factor, 100)["good"] <= 5


@pytest.mark.parametrize(
    ("make", "spread"), [(instructions, 0.02), (durations, 0.15), (rates, 0.15)]
)
def test_no_change_is_good(make, spread):
    assert outcomes(make, spread, 1, 60)["good"] >= 54


def test_a_small_steady_slowdown_is_measured_until_it_shows():
    assert outcomes(instructions, 0.003, 1.05, 10) == {"bad": 10}


def test_one_round_is_undecided_and_names_the_figure():
    verdict = verdict_of([boot(side, instructions("a frame", [1])) for side in ("without", "with")])
    assert verdict["word"] == "undecided"
    assert "a frame" in verdict["cause"]


def test_a_figure_that_one_kernel_lacks_is_undecided():
    cost, other = instructions("cost", [1]), instructions("other", [1])
    assert verdict_of([boot("without", cost), boot("with", cost)] * 3)["word"] == "good"
    runs = [boot("without", cost, other), boot("with", cost)] * 3
    assert verdict_of(runs)["word"] == "undecided"


def test_a_coarse_figure_neither_holds_a_verdict_up_nor_gives_one():
    def runs(*others):
        return [
            boot(side, in_steps_of(4, counts("ticks", "ms", [value])), *others)
            for side, value in (("without", 28), ("with", 32)) * 3
        ]

    assert verdict_of(runs(instructions("cost", [1])))["word"] == "good"
    assert verdict_of(runs())["word"] == "undecided"
