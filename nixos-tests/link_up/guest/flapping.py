"""A runaway device, and how many netlink messages it causes."""

import socket
import time
from collections import Counter
from typing import Literal, TypedDict

from netproof.guest.system import ip
from netproof.guest.waiting import Deadline
from netproof.linux.files import read
from netproof.linux.rtnetlink import Listener

from . import vlans
from .linkwatch import Linkwatch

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


def flap(kind: Literal["dummy", "veth"], flaps: int, seconds: float, vlan_count: int) -> Storm:
    """Flap a device's carrier evenly over at least `seconds`.

    A dummy stands for a NIC, whose events are limited. A veth's never are.
    """
    watch = Linkwatch()
    links, listener = watch.links, watch.listener
    if kind == "veth":
        ip(["link add runaway up type veth peer name lever", "link set lever up"])
    else:
        ip(["link add runaway up type dummy"])
    device = socket.if_nametoindex("runaway")
    lever = socket.if_nametoindex("lever") if kind == "veth" else None
    links.poll(device)
    vlans.add("runaway", vlan_count)
    uppers = vlans.indexes("runaway")
    loss_counter = "/sys/class/net/runaway/carrier_down_count"
    losses_before = int(read(loss_counter))

    watch.start_window()
    started = time.monotonic()
    for step in range(2 * flaps):
        if lever is None:
            links.set_carrier(device, on=step % 2 == 1)
        else:
            links.set_up(lever, up=step % 2 == 1)
        time.sleep(max(0, started + seconds * step / (2 * flaps) - time.monotonic()))
    left_down = _listen_until_still(listener, {device, *uppers})
    elapsed = time.monotonic() - started

    messages = Counter(event.ifindex for event in listener.events)
    storm = Storm(
        carrier_losses=int(read(loss_counter)) - losses_before,
        seconds=elapsed,
        device_messages=messages[device],
        vlan_messages=sum(messages[upper] for upper in uppers),
        most_for_one_vlan=max((messages[upper] for upper in uppers), default=0),
        left_down=left_down,
    )
    ip(["link delete runaway"])
    return storm
