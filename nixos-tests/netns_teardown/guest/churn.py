"""A server that gives each connection a namespace of its own."""

import time
from typing import TypedDict

from netproof.guest import tracing

from .containers import Fleet, Kind
from .reaper import REAPED, reaping

_SAMPLE_EVERY = 10


class Churn(TypedDict):
    seconds_per_namespace: float
    largest_backlog: int


def churn(kind: Kind, count: int) -> Churn:
    """Start and release namespaces as fast as possible. The time includes the last one's end."""
    fleet = Fleet(kind)
    largest = 0
    with tracing.record_calls(REAPED) as ends, reaping() as reaper:
        started = time.monotonic()
        for number in range(count):
            fleet.start(number)
            reaper.release(fleet)
            if number % _SAMPLE_EVERY == 0:
                largest = max(largest, reaper.backlog)
    return Churn(seconds_per_namespace=(ends[-1].time - started) / count, largest_backlog=largest)
