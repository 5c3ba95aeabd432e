"""Counts what the kernel does. A probe that cannot attach raises OSError."""

import itertools
import os
import re
import time
from bisect import bisect
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from netproof.guest.system import run
from netproof.linux.files import TRACEFS, read, write

_TRACED_CALL = re.compile(r"-(\d+) +\[\d+\] \S+ +([\d.]+): (\w+)_\d+_\d+: \(([^)\n]* <- )?")
_HISTOGRAM_ROW = re.compile(r"^\{ (.*) \} hitcount: +(\d+)", re.MULTILINE)
_probe_numbers = itertools.count()


class Probe(NamedTuple):
    function: str
    fields: str = ""
    condition: str = ""
    on_return: bool = False


class Call(NamedTuple):
    time: float
    pid: int
    function: str
    is_return: bool = False


class Counter:
    def __init__(self, histogram: str) -> None:
        self._histogram = histogram

    @property
    def hits(self) -> int:
        totals = re.search(r"Hits: (\d+)", read(self._histogram))
        if totals is None:
            raise OSError(f"{self._histogram} is not counting")
        return int(totals[1])

    @property
    def rows(self) -> dict[tuple[str, ...], int]:
        """The hits for each combination of the keys' values."""
        return parse_histogram(read(self._histogram))


def parse_histogram(histogram: str) -> dict[tuple[str, ...], int]:
    if re.search(r"Dropped: [1-9]", histogram):
        raise OSError("the histogram overflowed")
    return {
        tuple(key.partition(":")[2].strip() for key in keys.split(",")): int(hits)
        for keys, hits in _HISTOGRAM_ROW.findall(histogram)
    }


def symbol_address(name: str) -> int:
    symbol = re.search(rf"^(\w+) \w {name}\s", read("/proc/kallsyms"), re.MULTILINE)
    if symbol is None:
        raise OSError(f"the kernel has no symbol {name}")
    return int(symbol[1], 16)


def _mount_tracefs() -> None:
    if not os.path.ismount(TRACEFS):
        run("mount", "-t", "tracefs", "tracefs", TRACEFS)


@contextmanager
def count_events(event: str, condition: str = "", keys: str = "common_type") -> Iterator[Counter]:
    """Count a tracepoint, given as "group/name", where it meets the condition."""
    _mount_tracefs()
    trigger = f"hist:keys={keys}" + (f" if {condition}" if condition else "")
    folder = f"{TRACEFS}/events/{event}"
    write(f"{folder}/trigger", trigger)
    try:
        yield Counter(f"{folder}/hist")
    finally:
        write(f"{folder}/trigger", f"!{trigger}")


@contextmanager
def _probe(probe: Probe) -> Iterator[str]:
    """Attach a kprobe, and yield the name of its event."""
    _mount_tracefs()
    event = f"netproof/{probe.function}_{os.getpid()}_{next(_probe_numbers)}"
    kind = "r" if probe.on_return else "p"
    write(f"{TRACEFS}/kprobe_events", f"{kind}:{event} {probe.function} {probe.fields}")
    try:
        yield event
    finally:
        write(f"{TRACEFS}/kprobe_events", f"-:{event}")


@contextmanager
def count_calls(
    function: str, fields: str = "", condition: str = "", keys: str = "common_type"
) -> Iterator[Counter]:
    """Count a function's calls. `fields`, such as "delay=$arg4", serve the condition."""
    with _probe(Probe(function, fields)) as event, count_events(event, condition, keys) as counter:
        yield counter


def fetch(function: str, expression: str, action: Callable[[], object]) -> int:
    """Return what an expression such as "$arg1" is in the action's calls of a function."""
    probe = Probe(function, f"value={expression}", on_return="$retval" in expression)
    with _probe(probe) as event, count_events(event, own_calls(), "value") as counter:
        action()
        values = {int(value) for (value,) in counter.rows}
    if len(values) != 1:
        raise OSError(f"{expression} in {function} took {len(values)} values, not one")
    return values.pop()


def own_calls() -> str:
    """A condition for this process, and for any interrupt that it suffers."""
    return f"common_pid == {os.getpid()}"


def parse_calls(trace: str) -> list[Call]:
    if re.search(r"entries-written: (\d+)/(?!\1\b)", trace):
        raise OSError("the trace buffer overflowed")
    return [
        Call(float(when), int(pid), name, is_return=bool(caller))
        for pid, when, name, caller in _TRACED_CALL.findall(trace)
    ]


@contextmanager
def record_calls(*functions: str | Probe) -> Iterator[list[Call]]:
    """Afterwards, the list holds the calls in order, with times of the monotonic clock."""
    probes = [Probe(each) if isinstance(each, str) else each for each in functions]
    calls: list[Call] = []
    with ExitStack() as stack:
        events = [stack.enter_context(_probe(probe)) for probe in probes]
        instance = f"{TRACEFS}/instances/netproof_{os.getpid()}_{next(_probe_numbers)}"
        os.mkdir(instance)
        stack.callback(os.rmdir, instance)
        write(f"{instance}/trace_clock", "mono")
        for probe, event in zip(probes, events, strict=True):
            if probe.condition:
                write(f"{instance}/events/{event}/filter", probe.condition)
            write(f"{instance}/events/{event}/enable", "1")
        yield calls
        write(f"{instance}/tracing_on", "0")
        calls += parse_calls(read(f"{instance}/trace"))


def spans(calls: list[Call], until: str | None = None) -> list[tuple[float, float]]:
    """Return when each whole call began, and how long it took to return or to reach `until`.

    Probes start and stop between an entry and its return, so either may lack the other.
    """
    entered: dict[int, float] = {}
    whole = []
    for call in calls:
        if not call.is_return and call.function != until:
            entered[call.pid] = call.time
        elif (began := entered.pop(call.pid, None)) is not None:
            whole.append((began, call.time - began))
    return whole


def time_inside(calls: list[Call]) -> float:
    return sum(length for _, length in spans(calls))


def quickest_call(function: str, action: Callable[[], object], tries: int = 9) -> float:
    """Return the least time that the action spent in a function, which must not recurse.

    The least, since an interrupt can only add to it. Meant for the instruction clock.
    """
    probes = (Probe(function, "", own_calls(), on_return) for on_return in (False, True))
    starts = []
    with record_calls(*probes) as calls:
        for _ in range(tries):
            starts.append(time.monotonic())
            action()
    spent = [0.0] * tries
    for began, length in spans(calls):
        spent[bisect(starts, began) - 1] += length
    return min(spent)
