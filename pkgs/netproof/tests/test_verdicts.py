import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netproof.report.verdicts import compare, judge, middle
from netproof.results import counts, durations, exact_count, in_steps_of, instructions, rates

METRICS = 35
sides = st.lists(st.lists(st.floats(1e-3, 1e6), min_size=1, max_size=4), min_size=2, max_size=4)


def boots(make, *medians):
    return [make("metric", [each]) for each in medians]


@given(sides, sides)
def test_swapping_the_kernels_mirrors_the_verdict(left, right):
    left, right = ([durations("metric", each) for each in side] for side in (left, right))
    forth, back = compare(left, right, METRICS), compare(right, left, METRICS)
    assert forth.ratio == pytest.approx(1 / back.ratio)
    assert forth.interval[0] <= forth.ratio <= forth.interval[1]
    assert forth.interval[0] == pytest.approx(1 / back.interval[1])
    assert back.verdict == {"better": "worse", "worse": "better"}.get(forth.verdict, forth.verdict)


def test_the_interval_is_students():
    before, after = [math.e**n for n in (4, 5, 6)], [math.e**n for n in (1, 2, 3)]
    low, high = compare(boots(durations, *before), boots(durations, *after), 1).interval
    # Three boots get a sixth of the risk. This is t for 4 degrees of freedom at 0.025 / 6.
    reach = 4.851 * math.sqrt(2 / 3)
    assert (math.log(low), math.log(high)) == pytest.approx((3 - reach, 3 + reach), abs=0.001)


def test_more_metrics_widen_the_interval():
    before, after = boots(durations, 20, 22, 24), boots(durations, 10, 11, 12)
    assert compare(before, after, 1).verdict == "better"
    assert compare(before, after, 1000).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("make", "after", "verdict"),
    [
        (durations, 0.5, "better"),
        (durations, 2, "worse"),
        (rates, 2, "better"),
        (durations, 1.1, "inconclusive"),
        (instructions, 1.005, "same"),
        (instructions, 1.05, "worse"),
    ],
)
def test_verdicts(make, after, verdict):
    assert compare(boots(make, *[1e3] * 3), boots(make, *[after * 1e3] * 3), 5).verdict == verdict


def test_one_boot_settles_nothing():
    comparison = compare(boots(durations, 1000), boots(durations, 1), 1)
    assert (comparison.interval, comparison.verdict) == (None, "inconclusive")


@pytest.mark.parametrize(("after", "verdict"), [(128, "same"), (129, "worse"), (127, "better")])
def test_an_exact_count_needs_one_boot_and_has_no_margin(after, verdict):
    before, after = ([exact_count("entry", "bytes", each)] for each in (128, after))
    assert compare(before, after, METRICS).verdict == verdict


def test_another_count_is_the_same_if_it_never_moves_and_never_worse_by_one():
    def steady(value, times):
        return [counts("metric", "msgs", [value])] * times

    assert compare(steady(0, 2), steady(0, 2), METRICS).verdict == "same"
    assert compare(steady(128, 2), steady(128, 2), METRICS).verdict == "same"
    assert compare(steady(128, 1), steady(128, 1), METRICS).verdict == "inconclusive"
    assert compare(steady(6, 3), steady(7, 3), METRICS).verdict == "coarse"
    assert compare(steady(0, 3), steady(500, 3), METRICS).verdict == "worse"


def test_rounding_is_no_difference():
    def coarse(value):
        return [in_steps_of(1000, counts("metric", "insns", [value]))] * 3

    assert compare(coarse(2000), coarse(1000), METRICS).verdict == "coarse"
    assert compare(coarse(100_000), coarse(0), METRICS).verdict == "better"


@pytest.mark.parametrize(
    "noise",
    [
        lambda dice: dice.lognormvariate(0, 0.3),
        lambda dice: dice.paretovariate(3),
        lambda dice: dice.gauss(1, 0.02) * (3 if dice.random() < 0.1 else 1),
    ],
)
def test_equal_kernels_are_seldom_told_apart(noise):
    dice = random.Random(1)

    def has_a_false_verdict():
        runs = [
            {
                "scenario": "demo",
                "side": side,
                "measurements": [durations(str(n), [noise(dice)]) for n in range(10)],
            }
            for side in "ababab"
        ]
        metrics = judge({"compared": ("a", "b"), "runs": runs})
        return any(each.comparison.verdict in ("better", "worse") for each in metrics)

    assert sum(has_a_false_verdict() for _ in range(60)) <= 3


def test_no_wild_sample_or_boot_moves_the_middle():
    boots = [counts("x", "", each) for each in ([1, 2, 900], [3, 4, 900], [7000, 8000, 9000])]
    assert middle(boots) == 4
