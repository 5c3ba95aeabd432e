"""A bystander that keeps starting containers."""

import time
from multiprocessing.connection import Connection
from typing import NamedTuple

from .containers import Fleet

# Above any fleet's numbers, and few enough to fit on the bridges beside it.
NUMBERS = range(5000, 5900)
REST_SECONDS = 0.02


class Start(NamedTuple):
    began: float
    # When its pings had been answered.
    ended: float


def _start(fleet: Fleet, number: int) -> Start:
    began = time.monotonic()
    fleet.start(number)
    return Start(began, time.monotonic())


def keep_starting_containers(parent: Connection) -> list[Start]:
    """The first start comes before we are ready, and warms this process up. All end with us."""
    fleet = Fleet("container")
    starts = [_start(fleet, NUMBERS[0])]
    # A slow machine gets fewer newcomers, or they would outnumber the fleet.
    rest = max(REST_SECONDS, 2 * (starts[0].ended - starts[0].began))
    parent.send(None)
    for number in NUMBERS[1:]:
        starts.append(_start(fleet, number))
        if parent.poll(rest):
            break
    parent.recv()
    return starts
