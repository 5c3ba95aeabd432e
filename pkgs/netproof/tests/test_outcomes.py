import random

import pytest

from netproof.outcomes import CAUSE_LINES, cause

NOISE = [
    "netproof: demo on stock: ok it_works (1 s)",
    "dut # [    1.000000] firmware: error: FAILED to load",
    "  CC      net/core/dev.o",
]


def noise(dice):
    return [f"{dice.choice(NOISE)} {number}" for number in range(dice.randrange(1, 40))]


@pytest.mark.parametrize(
    "headline",
    [
        "netproof: demo on stock: FAILED it_works",
        "error: WARN on the console of dut:",
        "FAILED tests/test_demo.py::test_it",
    ],
)
def test_the_cause_starts_at_the_first_failure(headline):
    dice = random.Random(1)
    for _ in range(50):
        failure = [headline, *noise(dice), "error: failed: it_works"]
        assert cause("\n".join(noise(dice) + failure)).splitlines() == failure[:CAUSE_LINES]


def test_without_a_headline_the_cause_is_the_logs_end():
    dice = random.Random(2)
    for _ in range(50):
        lines = noise(dice)
        assert cause("\n".join(lines)).splitlines() == lines[-CAUSE_LINES:]
