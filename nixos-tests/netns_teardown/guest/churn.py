"""Namespaces that come and go without a pause, as for a server's connections or for jobs."""

import time
from typing import TypedDict

from netproof.guest import tracing

from . import inventory, runtimes
from .containers import Fleet, Kind
from .plumbing import Plumber
from .reaper import REAPED, let_settle, reaping

_SAMPLE_EVERY = 10


class Churn(TypedDict):
    seconds_per_namespace: float
    largest_backlog: int


class Turnover(TypedDict):
    seconds_per_pod: float
    peak_bytes: int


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


def turn_pods_over(count: int) -> Turnover:
    """Start and stop pods as fast as possible. The time includes all the deferred work."""
    fleet, links = Fleet("empty"), Plumber()
    let_settle()
    inventory.release_free_objects()
    at_rest = peak = inventory.kernel_bytes()
    with tracing.record_calls(REAPED) as ends, reaping() as reaper:
        started = time.monotonic()
        for number in range(count):
            fleet.start(number)
            runtimes.connect_pod(links, number, fleet.descriptors[number])
            links.delete_link(runtimes.port_of(number))
            reaper.release(fleet)
            peak = max(peak, inventory.kernel_bytes())
    return Turnover(seconds_per_pod=(ends[-1].time - started) / count, peak_bytes=peak - at_rest)
