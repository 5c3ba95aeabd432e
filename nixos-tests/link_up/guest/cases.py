"""The ways in which one link's state can change."""

import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from netproof.guest.system import ip, open_tap, run
from netproof.linux.namespaces import network_namespace
from netproof.linux.rtnetlink import Links

from .linkwatch import Linkwatch, set_cable

TWIN_IFINDEX = 9000
# A NIC's loss of carrier is its first if it has had no event for two seconds.
STEADY_SECONDS = 2.2


class Case(NamedTuple):
    ifindex: int
    ends_running: bool
    # Makes the change and returns its time.
    change: Callable[[], float]
    # Puts the link where `change` starts from; the next full pass settles it.
    undo: Callable[[], object]


def _timed(action: Callable[[], None]) -> float:
    started = time.monotonic()
    action()
    return started


def _opening(links: Links, ifindex: int) -> Case:
    return Case(
        ifindex,
        ends_running=True,
        change=lambda: _timed(lambda: links.set_up(ifindex, up=True)),
        undo=lambda: links.set_up(ifindex, up=False),
    )


@contextmanager
def virtio_reopened(watch: Linkwatch) -> Iterator[Case]:
    case = _opening(watch.links, watch.open_nic())
    case.undo()
    yield case


def _cable(ifindex: int, *, plugged: bool) -> Case:
    return Case(
        ifindex,
        ends_running=plugged,
        change=lambda: set_cable(plugged=plugged),
        undo=lambda: set_cable(plugged=not plugged),
    )


@contextmanager
def cable_plugged(watch: Linkwatch) -> Iterator[Case]:
    case = _cable(watch.open_nic(), plugged=True)
    case.undo()
    yield case
    watch.open_nic()


@contextmanager
def cable_pulled(watch: Linkwatch) -> Iterator[Case]:
    def plug_and_rest() -> int:
        ifindex = watch.open_nic()
        time.sleep(STEADY_SECONDS)
        return ifindex

    yield _cable(plug_and_rest(), plugged=False)._replace(undo=plug_and_rest)


@contextmanager
def tap_attached_first(watch: Linkwatch) -> Iterator[Case]:
    ip(["tuntap add tap0 mode tap"])
    opening = _opening(watch.links, socket.if_nametoindex("tap0"))
    attached: list[int] = []

    def attach_and_open() -> None:
        attached.append(open_tap("tap0"))
        opening.change()

    def close_and_detach() -> None:
        opening.undo()
        os.close(attached.pop())

    yield opening._replace(change=lambda: _timed(attach_and_open), undo=close_and_detach)
    ip(["link delete tap0"])


@contextmanager
def _twin_veth() -> Iterator[Links]:
    """Make a veth whose ends have one ifindex, and yield control of its far end."""
    run("ip", "netns", "add", "far")
    pair = f"near index {TWIN_IFINDEX} type veth peer name far index {TWIN_IFINDEX} netns far"
    ip([f"link add {pair}"])
    with network_namespace("/run/netns/far"):
        far = Links()
    far.set_up(TWIN_IFINDEX, up=True)
    yield far
    ip(["link delete near", "netns delete far"])


@contextmanager
def twin_veth_opened(watch: Linkwatch) -> Iterator[Case]:
    with _twin_veth():
        yield _opening(watch.links, TWIN_IFINDEX)


@contextmanager
def twin_veth_abandoned(watch: Linkwatch) -> Iterator[Case]:
    with _twin_veth() as far:
        watch.links.set_up(TWIN_IFINDEX, up=True)
        yield Case(
            TWIN_IFINDEX,
            ends_running=False,
            change=lambda: _timed(lambda: far.set_up(TWIN_IFINDEX, up=False)),
            undo=lambda: far.set_up(TWIN_IFINDEX, up=True),
        )


CASES: dict[str, Callable[[Linkwatch], AbstractContextManager[Case]]] = {
    "virtio NIC reopened": virtio_reopened,
    "tap attached, then opened": tap_attached_first,
    "twin veth opened": twin_veth_opened,
    "twin veth loses carrier": twin_veth_abandoned,
    "cable plugged": cable_plugged,
    "cable pulled": cable_pulled,
}
