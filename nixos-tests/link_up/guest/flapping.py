"""A runaway device, and how many netlink messages it causes."""

import socket
import time
from collections import Counter
from collections.abc import Callable
from typing import Literal, TypedDict

from netproof.guest.system import ip
from netproof.guest.waiting import Deadline
from netproof.linux.files import read
from netproof.linux.rtnetlink import Listener

from . import vlans
from .cases import STEADY_SECONDS
from .linkwatch import NIC, Linkwatch, set_cable

# Longer than a window, so silence for this long means that nothing is pending.
QUIET_SECONDS = 1.5
# A starved guest can be silent for longer, so links that are down get more time.
QUIET_SPELLS_IF_DOWN = 20


class Storm(TypedDict):
    carrier_losses: int
    seconds: float
    device_messages: int
    vlan_messages: int
    most_for_one_vlan: int
    # How many of the device and its VLANs were last reported as not running.
    left_down: int


def _listen_until_still(listener: Listener, ifindexes: set[int]) -> int:
    """Return how many of the links were last reported as not running."""
    spells, deadline = 0, Deadline("an end to the link events")
    while True:
        heard = len(listener.events)
        time.sleep(QUIET_SECONDS)
        listener.drain()
        spells = spells + 1 if len(listener.events) == heard else 0
        running = {event.ifindex: event.running for event in listener.events}
        down = sum(not running.get(ifindex, True) for ifindex in ifindexes)
        if spells >= (QUIET_SPELLS_IF_DOWN if down else 1):
            return down
        deadline.check(f"{len(listener.events)} events, and {down} links down")


def _storm(
    watch: Linkwatch, name: str, set_carrier: Callable[[bool], object], flaps: int, seconds: float
) -> Storm:
    listener, device, uppers = watch.listener, socket.if_nametoindex(name), vlans.indexes(name)
    loss_counter = f"/sys/class/net/{name}/carrier_down_count"
    losses_before = int(read(loss_counter))

    watch.start_window()
    started = time.monotonic()
    for step in range(2 * flaps):
        set_carrier(step % 2 == 1)
        time.sleep(max(0, started + seconds * step / (2 * flaps) - time.monotonic()))
    left_down = _listen_until_still(listener, {device, *uppers})
    elapsed = time.monotonic() - started

    messages = Counter(event.ifindex for event in listener.events)
    return Storm(
        carrier_losses=int(read(loss_counter)) - losses_before,
        seconds=elapsed,
        device_messages=messages[device],
        vlan_messages=sum(messages[upper] for upper in uppers),
        most_for_one_vlan=max((messages[upper] for upper in uppers), default=0),
        left_down=left_down,
    )


def flap(kind: Literal["dummy", "veth"], flaps: int, seconds: float, vlan_count: int) -> Storm:
    """Flap a device's carrier evenly over at least `seconds`.

    A dummy stands for a NIC, whose events are limited. A veth's never are.
    """
    watch = Linkwatch()
    if kind == "veth":
        ip(["link add runaway up type veth peer name lever", "link set lever up"])
    else:
        ip(["link add runaway up type dummy"])
    device = socket.if_nametoindex("runaway")
    lever = socket.if_nametoindex("lever") if kind == "veth" else None
    watch.links.poll(device)
    vlans.add("runaway", vlan_count)

    def set_carrier(on: bool) -> None:
        if lever is None:
            watch.links.set_carrier(device, on=on)
        else:
            watch.links.set_up(lever, up=on)

    storm = _storm(watch, "runaway", set_carrier, flaps, seconds)
    ip(["link delete runaway"])
    return storm


def flap_the_cable(flaps: int, seconds: float) -> Storm:
    """The NIC has been steady, so its first loss may be reported at once."""
    watch = Linkwatch()
    watch.open_nic()
    time.sleep(STEADY_SECONDS)
    return _storm(watch, NIC, lambda on: set_cable(plugged=on), flaps, seconds)
