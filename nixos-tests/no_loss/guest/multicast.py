"""A group's member turns up behind another port when its own leaves. For the instruction clock."""

import random
import select
import socket
import time
from typing import Literal, TypedDict

from netproof.guest.system import run

from . import frames
from .bridge import Bridge
from .stage import isolate
from .taps import Tap

type Snooping = Literal["off", "bridge", "vlan"]
type Departure = Literal["down", "carrier", "released"]

DATAGRAMS = 20
_GROUP, _GROUP_MAC = "239.1.1.1", bytes.fromhex("01005e010101")
_ALL_HOSTS_MAC = bytes.fromhex("01005e000001")
_IGMP_REPORT = b"\x16\0"
_MEMBER, _SOURCE = 2, 3
# The startup queries are over by then, and the first periodic one is a minute away at least.
_SETTLED_SECONDS = (45, 80)
# Linkwatch may take a second to tell the bridge.
_FAILOVER_SECONDS = 3


class Delivery(TypedDict):
    before: int
    # To the port that has no member yet.
    flooded: int
    after: int


def _answer_queries(port: Tap, seconds: float) -> None:
    group = socket.inet_aton(_GROUP)
    report = _IGMP_REPORT + frames.checksum(_IGMP_REPORT + group) + group
    end = time.monotonic() + seconds
    while select.select([port], [], [], max(0, end - time.monotonic()))[0]:
        if any(data.startswith(_ALL_HOSTS_MAC) for data in list(port.unread())):
            port.send([frames.ipv4(_MEMBER, _GROUP_MAC, _GROUP, socket.IPPROTO_IGMP, report)])


def fail_over(snooping: Snooping, departure: Departure, seed: int, *, querier: bool) -> Delivery:
    isolate()
    options = f"mcast_snooping {snooping != 'off':d} mcast_querier {querier:d}"
    if snooping == "vlan":
        options += " vlan_filtering 1 mcast_vlan_snooping 1"
    bridge = Bridge(3, options, up=False)
    if snooping == "vlan":
        run(*f"bridge vlan global set dev {bridge.name} vid 1 mcast_querier {querier:d}".split())
    old, new, source = bridge.ports
    bridge.set_up(bridge.ifindex, up=True)

    def stream() -> None:
        source.send(frames.datagram(_SOURCE, _GROUP_MAC, _GROUP, "") for _ in range(DATAGRAMS))

    _answer_queries(old, random.Random(seed).uniform(*_SETTLED_SECONDS))
    stream()
    before, flooded = len(old.received()), len(new.received())
    if departure == "down":
        bridge.set_up(old.ifindex, up=False)
    elif departure == "carrier":
        bridge.set_carrier(old.ifindex, on=False)
    else:
        bridge.release(old)
    _answer_queries(new, _FAILOVER_SECONDS)
    stream()
    return Delivery(before=before, flooded=flooded, after=len(new.received()))
