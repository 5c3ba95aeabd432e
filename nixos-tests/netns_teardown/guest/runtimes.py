"""What runtimes do all day: start and stop a few guests, in the order of their real calls."""

import os
import random
import signal
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial

from netproof.guest.system import open_tap
from netproof.linux.namespaces import network_namespace
from netproof.linux.rtnetlink import Links

from .containers import Fleet
from .host import BRIDGES
from .plumbing import Plumber
from .reaper import let_settle, reaping

BRIDGE = BRIDGES[0].ifindex
# Above those of a fleet's ports.
_FIRST_INDEX = 50_000
TICK_SECONDS = 0.004
_phases = random.Random(0)


def seconds_for(action: Callable[[], object]) -> float:
    """RCU moves in ticks, so each sample starts somewhere else in one, with RCU at rest."""
    time.sleep(_phases.uniform(0.1, 0.1 + TICK_SECONDS))
    started = time.monotonic()
    action()
    return time.monotonic() - started


def port_of(number: int) -> int:
    return _FIRST_INDEX + 2 * number


def connect_pod(links: Plumber, number: int, namespace: int) -> None:
    """As Docker does: make a bridged veth on the host, move one end in, and open it there."""
    port = port_of(number)
    links.add_bridged_pair(port, port + 1, BRIDGE)
    links.move(port + 1, namespace, "eth0")
    with network_namespace(f"/proc/self/fd/{namespace}"), closing(Links()) as inside:
        inside.set_up(port + 1, up=True)


@contextmanager
def sandboxes(count: int) -> Iterator[dict[int, int]]:
    """Empty namespaces, by number, which have ended on return."""
    with reaping() as reaper:
        fleet = Fleet("empty", range(count))
        yield fleet.descriptors
        reaper.release(fleet)


def start_pods_at_once(count: int) -> float:
    """Each pod has a process of its own, as it has a shim or a plugin."""
    with sandboxes(count) as namespaces:
        # A child of the fleet's owner closes the fleet's descriptors.
        copies = {number: os.dup(each) for number, each in namespaces.items()}
        (gate, opener), (reports, reporter) = os.pipe(), os.pipe()
        children = []
        for number, namespace in copies.items():
            if not (child := os.fork()):
                _start_pod_when_told(number, namespace, gate, reporter)
            children.append(child)
        os.close(reporter)

        def hear_from_all() -> None:
            for _ in range(count):
                if os.read(reports, 1) != b"+":
                    raise OSError("a pod did not start")

        def start_all() -> None:
            os.write(opener, bytes(count))
            hear_from_all()

        hear_from_all()
        seconds = seconds_for(start_all)
        for child in children:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
        for descriptor in (*copies.values(), gate, opener, reports):
            os.close(descriptor)
    return seconds


def _start_pod_when_told(number: int, namespace: int, gate: int, reporter: int) -> None:
    try:
        links = Plumber()
        os.write(reporter, b"+")
        os.read(gate, 1)
        connect_pod(links, number, namespace)
        os.write(reporter, b"+")
        # An exit is slow, and is no part of the start.
        signal.pause()
    except OSError as error:
        os.write(2, f"pod {number}: {error}\n".encode())
        os.write(reporter, b"-")
    finally:
        os._exit(0)


def stop_pods(count: int) -> list[float]:
    """The time to delete each pod's veth."""
    links = Plumber()
    with sandboxes(count) as namespaces:
        for number, namespace in namespaces.items():
            connect_pod(links, number, namespace)
        let_settle()
        return [seconds_for(partial(links.delete_link, port_of(number))) for number in namespaces]


def live_as_a_tap(links: Plumber) -> None:
    """A microVM's tap is made, bridged, opened and closed."""
    tap = open_tap("microvm")
    links.join_bridge(socket.if_nametoindex("microvm"), BRIDGE)
    os.close(tap)


def tap_lives(samples: int) -> list[float]:
    links = Plumber()
    return [seconds_for(lambda: live_as_a_tap(links)) for _ in range(samples)]
