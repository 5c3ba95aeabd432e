"""How long namespaces take to start and to end, and how long others wait meanwhile."""

import random
import time
from contextlib import nullcontext
from functools import partial
from typing import TypedDict

from netproof.guest import tracing
from netproof.guest.bystander import beside, keep_taking_rtnl

from . import host, inventory
from .containers import Fleet, Kind
from .newcomers import keep_starting_containers
from .reaper import REAPED, Reaper, let_settle, reaping
from .survivors import surviving

_phases = random.Random(0)


class Life(TypedDict):
    seconds_to_start: float
    seconds_to_end: float
    bytes_each: float


class Waits(TypedDict):
    seconds_to_end: float
    longest_rtnl_wait: float
    slowest_start: float


def _seconds_to_end(reaper: Reaper, fleet: Fleet) -> float:
    with tracing.record_calls(REAPED) as ends:
        # RCU moves in ticks, and attaching the probe has put us in step with them.
        time.sleep(_phases.uniform(0.2, 0.3))
        released = time.monotonic()
        reaper.destroy(fleet)
    return ends[-1].time - released


def _settled_bytes() -> int:
    time.sleep(1)
    return inventory.kernel_bytes()


def lives(kind: Kind, count: int, samples: int) -> list[Life]:
    """Start and end `count` namespaces, with nothing else going on."""
    results = []
    with reaping() as reaper:
        for _ in range(samples):
            bytes_before = _settled_bytes()
            started = time.monotonic()
            fleet = Fleet(kind, range(count))
            seconds_to_start = time.monotonic() - started
            bytes_each = (_settled_bytes() - bytes_before) / count
            let_settle()
            results.append(
                Life(
                    seconds_to_start=seconds_to_start,
                    seconds_to_end=_seconds_to_end(reaper, fleet),
                    bytes_each=bytes_each,
                )
            )
    return results


def waits(count: int, with_traffic: bool) -> Waits:
    """End `count` containers, while others take RTNL and start containers."""
    with reaping() as reaper, surviving(reaper) as survivors:
        fleet = Fleet("container", range(count))
        let_settle()
        with (
            survivors.sending() if with_traffic else nullcontext(),
            beside(partial(keep_taking_rtnl, host.SPARE_LINK)) as longest,
            beside(keep_starting_containers) as starts,
        ):
            seconds_to_end = _seconds_to_end(reaper, fleet)
        reaper.expect(len(starts[0]))
    return Waits(
        seconds_to_end=seconds_to_end,
        longest_rtnl_wait=longest[0],
        slowest_start=max(ended - began for began, ended in starts[0][1:]),
    )
