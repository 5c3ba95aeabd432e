"""A runaway device, and how many netlink messages it causes."""

import socket
import time
from collections import Counter
from typing import Literal, TypedDict

from netproof.guest.system import ip, read

from . import vlans
from .linkwatch import Linkwatch

QUIET_SECONDS = 1.5


class Storm(TypedDict):
    carrier_losses: int
    seconds: float
    device_messages: int
    vlan_messages: int
    most_for_one_vlan: int
    # How many of the device and its VLANs were last reported as not running.
    left_down: int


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
    # A window with no message at all means that nothing is pending.
    heard = -1
    while heard < len(listener.events):
        heard = len(listener.events)
        time.sleep(QUIET_SECONDS)
        listener.drain()
    elapsed = time.monotonic() - started
    events = listener.events

    messages = Counter(event.ifindex for event in events)
    running = {event.ifindex: event.running for event in events}
    storm = Storm(
        carrier_losses=int(read(loss_counter)) - losses_before,
        seconds=elapsed,
        device_messages=messages[device],
        vlan_messages=sum(messages[upper] for upper in uppers),
        most_for_one_vlan=max((messages[upper] for upper in uppers), default=0),
        left_down=sum(not running.get(ifindex, True) for ifindex in {device, *uppers}),
    )
    ip(["link delete runaway"])
    return storm
