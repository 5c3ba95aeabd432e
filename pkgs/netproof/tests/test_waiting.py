"""Waits and assertions that fail with both values."""

import itertools
import socket
import time

import pytest

from netproof.guest.waiting import Deadline, OverdueError, receiving, wait_for
from netproof.harness.expect import Relation, expect


def test_a_wait_returns_the_first_value_that_holds() -> None:
    assert wait_for("three", itertools.count().__next__, lambda seen: seen >= 3, pause=0) == 3


def test_an_overdue_wait_is_a_failed_assertion_with_both_values() -> None:
    with pytest.raises(AssertionError, match=r"wanted a link within 0\.01 s, but saw 'down'"):
        wait_for("a link", lambda: "down", lambda seen: seen == "up", pause=0.005, seconds=0.01)


def test_a_leap_of_the_clock_counts_as_one_long_turn(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(time, "monotonic", itertools.count(step=1e6).__next__)
    deadline = Deadline("an end", seconds=25)
    deadline.check("first")
    deadline.check("second")
    with pytest.raises(OverdueError, match="third"):
        deadline.check("third")


def test_a_receive_gives_up_on_silence() -> None:
    ours, theirs = socket.socketpair()
    theirs.send(b"a")
    overdue = pytest.raises(OverdueError, match="wanted two bytes within 1 s")
    with ours, theirs, overdue, receiving("two bytes", ours, seconds=1):
        assert ours.recv(1) == b"a"
        ours.recv(1)


@pytest.mark.parametrize(
    ("relation", "wanted", "right", "wrong"),
    [
        ("==", 2, 2, 3),
        ("!=", 2, 3, 2),
        ("<", 2, 1, 2),
        ("<=", 2, 2, 3),
        (">", 2, 3, 2),
        (">=", 2, 2, 1),
        ("contains", "b", "abc", "ac"),
        ("lacks", "b", "ac", "abc"),
    ],
)
def test_an_expectation_shows_both_values_and_its_context(
    relation: Relation, wanted: object, right: object, wrong: object
) -> None:
    expect(right, relation, wanted)
    with pytest.raises(AssertionError) as failure:
        expect(wrong, relation, wanted, "a case")
    assert str(failure.value) == f"wanted: {relation} {wanted!r}, but saw: {wrong!r}\na case"
