"""What follows a burst of link events by seconds, and how densely. For the instruction clock."""

import socket
import time
from bisect import bisect
from collections.abc import Callable
from typing import TypedDict

from netproof.guest.system import ip
from netproof.linux import netlink
from netproof.linux.files import write
from netproof.linux.rtnetlink import IFINFOMSG, RTMGRP_LINK, Listener

from .bursts import RTMGRP_IPV6_IFADDR
from .stage import QUIET_SECONDS, isolate
from .trunk import EACH_SECOND, Trunk

IFLA_PROTINFO, IFLA_BRPORT_STATE, BR_STATE_FORWARDING = 12, 1, b"\3"
_STEP_SECONDS = 0.05
# Enough for duplicate address detection, and for two forward delays.
_ECHO_SECONDS = 6


class Echo(TypedDict):
    total: int
    busiest_second: int
    busiest_five_seconds: int
    # The most by which they were ever ahead of a steady pace since the flip.
    lead: int


def _flip_and_count(trunk: Trunk, arrived: Callable[[], int]) -> Echo:
    arrived()
    times: list[float] = []
    lead, started = 0, time.monotonic()
    trunk.flip()
    end = time.monotonic() + len(trunk.vlans) / EACH_SECOND + _ECHO_SECONDS
    while (now := time.monotonic()) < end:
        trunk.followed()
        times += [now] * arrived()
        lead = max(lead, len(times) - int((time.monotonic() - started) * EACH_SECOND))
        time.sleep(_STEP_SECONDS)

    def busiest(seconds: int) -> int:
        return max(
            (bisect(times, at + seconds) - first for first, at in enumerate(times)), default=0
        )

    return Echo(
        total=len(times), busiest_second=busiest(1), busiest_five_seconds=busiest(5), lead=lead
    )


def _ipv6_trunk(vlans: int) -> Trunk:
    isolate(ipv6=True)
    write("/proc/sys/net/ipv6/conf/default/router_solicitations", "0")
    return Trunk(vlans)


def addresses_beside_a_daemon_that_asks(vlans: int) -> Echo:
    """The daemon queries each link that it hears of, which makes the kernel settle that link."""
    trunk = _ipv6_trunk(vlans)
    daemon, addresses = Listener(), Listener(RTMGRP_IPV6_IFADDR)

    def arrived() -> int:
        daemon.drain()
        for event in daemon.events:
            trunk.links.poll(event.ifindex)
        daemon.events.clear()
        addresses.events.clear()
        addresses.drain()
        return sum(event.ifindex in trunk.vlans for event in addresses.events)

    return _flip_and_count(trunk, arrived)


def addresses_of_ports_and_plain_vlans(vlans: int) -> Echo:
    """Every other VLAN is a bridge's port, which never comes up early."""
    trunk = _ipv6_trunk(vlans)
    ip(["link add br0 type bridge mcast_snooping 0"])
    ip(f"link set v{ifindex} master br0" for ifindex in trunk.vlans[::2])
    time.sleep(QUIET_SECONDS)
    addresses = Listener(RTMGRP_IPV6_IFADDR)

    def arrived() -> int:
        addresses.events.clear()
        addresses.drain()
        return sum(event.ifindex in trunk.vlans for event in addresses.events)

    return _flip_and_count(trunk, arrived)


def mld_reports(vlans: int) -> Echo:
    """A link that has its addresses repeats its memberships when it regains carrier."""
    trunk = _ipv6_trunk(vlans)

    def arrived() -> int:
        return len(list(trunk.tap.unread()))

    for _ in ("on", "off"):
        _flip_and_count(trunk, arrived)
    return _flip_and_count(trunk, arrived)


def ports_that_start_to_forward(vlans: int) -> Echo:
    isolate()
    trunk = Trunk(vlans)
    ip(["link add br0 up type bridge stp_state 1 forward_delay 200 mcast_snooping 0"])
    ip(f"link set v{ifindex} master br0" for ifindex in trunk.vlans)
    listener = netlink.subscribe(socket.NETLINK_ROUTE, RTMGRP_LINK)
    forwarding: set[int] = set()

    def arrived() -> int:
        before = len(forwarding)
        for data in netlink.unread(listener):
            for _, offset in netlink.split_messages(data):
                family, _, ifindex, _, _ = IFINFOMSG.unpack_from(data, offset)
                if family == socket.AF_BRIDGE and _is_forwarding(netlink.payload(data, offset)):
                    forwarding.add(ifindex)
        return len(forwarding) - before

    return _flip_and_count(trunk, arrived)


def _is_forwarding(message: bytes) -> bool:
    port = netlink.parse_attributes(message[IFINFOMSG.size :]).get(IFLA_PROTINFO, b"")
    return netlink.parse_attributes(port).get(IFLA_BRPORT_STATE) == BR_STATE_FORWARDING
