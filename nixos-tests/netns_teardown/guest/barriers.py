"""How long a request waits for RCU's callbacks, and what hurrying those costs other CPUs."""

import re
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection

from netproof.guest import tracing
from netproof.guest.bystander import beside
from netproof.guest.system import pin
from netproof.linux.files import read

from . import runtimes
from .plumbing import Plumber


def _ticks_in_barriers(actions: list[Callable[[], object]]) -> list[int]:
    """For each barrier that the actions wait for, the whole ticks that pass meanwhile."""
    probes = (tracing.Probe("rcu_barrier", "", tracing.own_calls(), end) for end in (False, True))
    with tracing.record_calls(*probes) as calls:
        for action in actions:
            runtimes.seconds_for(action)
    return [int(length / runtimes.TICK_SECONDS) for _, length in tracing.spans(calls)]


def ticks_waited(count: int) -> dict[str, list[int]]:
    links = Plumber()
    with runtimes.sandboxes(count) as pods:
        work: dict[str, list[Callable[[], object]]] = {
            "a move": [partial(runtimes.connect_pod, links, *pod) for pod in pods.items()],
            "a deletion": [partial(links.delete_link, runtimes.port_of(number)) for number in pods],
            "closing a tap": [partial(runtimes.live_as_a_tap, links)] * count,
        }
        return {name: _ticks_in_barriers(actions) for name, actions in work.items()}


def _compute(parent: Connection) -> None:
    pin(1)
    parent.send(None)
    while not parent.poll():
        sum(range(10_000))


def _calls_to_second_cpu() -> int:
    (count,) = re.findall(r"^ *CAL: +\d+ +(\d+)", read("/proc/interrupts"), re.MULTILINE)
    return int(count)


def interrupts_for_each_tap(count: int) -> float:
    """The function-call interrupts that a busy CPU takes for each tap that comes and goes."""
    links = Plumber()
    pin(0)
    with beside(_compute):
        before = _calls_to_second_cpu()
        for _ in range(count):
            runtimes.live_as_a_tap(links)
        return (_calls_to_second_cpu() - before) / count
