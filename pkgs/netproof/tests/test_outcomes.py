import random

import pytest

from netproof.program.tally import CAUSE_LINES, cause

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
def test_the_cause_is_both_ends_of_the_first_failure(headline):
    dice = random.Random(1)
    for frames in range(30):
        failure = [headline, *(f"  frame {number}" for number in range(frames)), "OSError: why"]
        after = dice.choice([[], [NOISE[0], *noise(dice)], ["error: failed: it_works"]])
        lines = cause("\n".join(noise(dice) + failure + after)).splitlines()
        if len(failure) <= CAUSE_LINES:
            assert lines == failure
        else:
            assert lines == [*failure[:8], "...", *failure[-4:]]


def test_without_a_headline_the_cause_is_the_logs_end():
    dice = random.Random(2)
    for _ in range(50):
        lines = noise(dice)
        assert cause("\n".join(lines)).splitlines() == lines[-CAUSE_LINES:]
