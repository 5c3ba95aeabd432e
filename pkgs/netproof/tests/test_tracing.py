import pytest
from hypothesis import given
from hypothesis import strategies as st

from netproof.guest.tracing import Call, parse_calls, parse_histogram, time_inside

TASKS = ["kworker/u8:1", "python3", "<idle>", "Web Content", "a-1"]
FUNCTIONS = ["__rtnl_unlock", "fib6_ifdown", "crc_32"]
calls = st.tuples(
    st.sampled_from(TASKS),
    st.integers(0, 4194304),
    st.integers(0, 10**11),
    st.sampled_from(FUNCTIONS),
    st.sampled_from(["{}+0x0/0x70) kind=4", "caller+0x5/0x9 <- {})"]),
)


def trace(lines, written):
    header = f"# tracer: nop\n# entries-in-buffer/entries-written: {len(lines)}/{written}   #P:2\n"
    return header + "".join(
        f"{task:>16}-{pid:<7} [001] ..... {microseconds / 1e6:12.6f}:"
        f" {function}_87_3: ({place.format(function)}\n"
        for task, pid, microseconds, function, place in lines
    )


@given(st.lists(calls))
def test_calls_are_read_in_order(lines):
    assert parse_calls(trace(lines, len(lines))) == [
        Call(microseconds / 1e6, pid, function, "<-" in place)
        for _, pid, microseconds, function, place in lines
    ]


@given(st.lists(st.integers(1, 99)), st.sampled_from([[], [False], [True]]), st.booleans())
def test_a_call_that_was_seen_in_part_adds_no_time(lengths, stray_returns, ends_inside):
    seen = [Call(0, 7, "f", is_return) for is_return in stray_returns]
    for number, length in enumerate(lengths, 1):
        seen += [Call(100 * number, 7, "f"), Call(100 * number + length, 7, "f", is_return=True)]
    seen += [Call(1e6, 7, "f")] * ends_inside
    assert time_inside(seen) == sum(lengths)


@given(st.lists(calls), st.integers(1, 1000))
def test_lost_calls_are_an_error(lines, lost):
    with pytest.raises(OSError, match="overflowed"):
        parse_calls(trace(lines, len(lines) + lost))


keys = st.tuples(st.sampled_from(["eth1", "kworker/0:1 [ 12]"]), st.integers(0, 2**64 - 1).map(str))


def histogram(rows, dropped):
    lines = (f"{{ name: {a:<16}, lock: {b:>10} }} hitcount: {n:10}\n" for (a, b), n in rows.items())
    return f"# event histogram\n\n{''.join(lines)}\nTotals:\n    Hits: 9\n    Dropped: {dropped}\n"


@given(st.dictionaries(keys, st.integers(1, 10**12)))
def test_a_histograms_rows_are_read_unless_some_were_dropped(rows):
    assert parse_histogram(histogram(rows, 0)) == rows
    with pytest.raises(OSError, match="overflowed"):
        parse_histogram(histogram(rows, 10))
