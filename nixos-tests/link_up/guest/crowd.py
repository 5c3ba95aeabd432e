"""A link's event that waits behind those of closed devices."""

import time
from typing import TypedDict

from netproof.guest import tracing
from netproof.guest.system import ip
from netproof.linux.files import read

from .cases import cable_pulled
from .linkwatch import Linkwatch

_GROUP = 23


class Wait(TypedDict):
    seconds: float
    passes: int
    # The states that the closed devices have by then.
    states: list[str]


def _add_pairs(pairs: int) -> None:
    """A new veth has no carrier, and queues an event to say so."""
    ip(f"link add a{each} group {_GROUP} type veth peer name b{each}" for each in range(pairs))


def cable_behind_closed_veths(pairs: int) -> float:
    watch = Linkwatch()
    with cable_pulled(watch) as case:
        watch.start_window()
        _add_pairs(pairs)
        pulled = case.change()
        position = watch.listener.wait_for_link(case.ifindex, running=False)
        watch.open_nic()
    if pairs:
        watch.links.delete_group(_GROUP)
    return watch.listener.events[position].time - pulled


def loss_behind_closed_veths(pairs: int) -> Wait:
    """For the instruction clock, on which the host's load cannot give the queue time to drain."""
    watch = Linkwatch()
    watch.start_window()
    _add_pairs(pairs)
    with tracing.count_calls("linkwatch_event") as passes:
        lost = time.monotonic()
        watch.queue_sentinel()
        position = watch.wait_for_sentinel()
        hits = passes.hits
    states = {read(f"/sys/class/net/a{number}/operstate") for number in range(pairs)}
    watch.links.delete_group(_GROUP)
    return Wait(
        seconds=watch.listener.events[position].time - lost, passes=hits, states=sorted(states)
    )
