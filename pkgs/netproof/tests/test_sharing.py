import threading
from contextlib import ExitStack

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netproof.harness import sharing

SHARES = 48


@given(st.lists(st.integers(256, 8192)), st.integers(2048, 1 << 20), st.integers(1, 256))
def test_runs_that_fit_the_shares_fit_the_memory(runs, host_memory, cores):
    admitted, free = [], SHARES
    for memory in runs:
        needed = sharing.shares_needed(SHARES, memory, host_memory, cores)
        assert 1 <= needed <= SHARES
        if needed <= free:
            admitted.append(memory)
            free -= needed
    assert len(admitted) <= 1 or sum(admitted) <= host_memory


@pytest.mark.parametrize(("cores", "at_once"), [(1, 1), (2, 2), (4, 4), (16, 16)])
def test_each_run_gets_a_core(cores, at_once):
    assert SHARES // sharing.shares_needed(SHARES, 512, 1 << 20, cores) == at_once


def test_a_third_run_on_two_cores_starts_when_another_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(sharing.os, "sched_getaffinity", lambda _: {0, 1})
    locks = [tmp_path / str(number) for number in range(1 + SHARES)]
    for lock in locks:
        lock.touch(0o444)
    waits, started = threading.Event(), threading.Event()

    def third():
        with sharing.room_for(1, locks, lambda _: waits.set()):
            started.set()

    with sharing.room_for(1, locks, pytest.fail), ExitStack() as second:
        second.enter_context(sharing.room_for(1, locks, pytest.fail))
        threading.Thread(target=third, daemon=True).start()
        assert waits.wait(30)
        assert not started.is_set()
        second.close()
        assert started.wait(30)
