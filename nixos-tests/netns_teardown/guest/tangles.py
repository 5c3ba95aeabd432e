"""Dying namespaces with devices of their own, and with links into one another."""

import socket
from typing import TypedDict

from netproof.guest import tracing
from netproof.guest.system import ip
from netproof.linux.namespaces import OWN_NAMESPACE, ROOT_NAMESPACE, network_namespace
from netproof.linux.rtnetlink import Links

from . import host
from .containers import Fleet
from .counts import REMOVAL
from .reaper import reaping


class Untangled(TypedDict):
    devices_made: int
    devices_unregistered: int
    nic_returned: bool


def untangle(count: int) -> Untangled:
    """Each namespace has links to two others, far apart. One of them has the host's NIC."""
    with reaping() as reaper:
        fleet = Fleet("empty", range(count))
        for number in range(count):
            near, far = (fleet.path((number + count * part // 3) % count) for part in (1, 2))
            # Stacking across namespaces ends the slicing, so only the first third does it.
            upper = near if number < count // 3 else fleet.path(number)
            with network_namespace(fleet.path(number)):
                ip(
                    [
                        "link add br0 up type bridge",
                        f"link add out up master br0 type veth peer name in{number} netns {near}",
                        f"link add vlan{number} link out netns {upper} type vlan id 5",
                        f"link add mac{number} link br0 netns {upper} type macvlan",
                        f"link add vxlan{number} netns {far} type vxlan id 1 dstport 4789",
                    ]
                )
        made = 0
        for number in range(count):
            with network_namespace(fleet.path(number)):
                devices = socket.if_nameindex()
                ip(f"link set dev {name} up" for _, name in devices)
            made += len(devices)
        ip([f"link set {host.NIC} netns {fleet.path(count // 2)} name lent"])
        with tracing.count_calls(REMOVAL) as unregistered:
            reaper.destroy(fleet)
            gone = unregistered.hits
    return Untangled(devices_made=made, devices_unregistered=gone, nic_returned=_take_nic_back())


def _take_nic_back() -> bool:
    """Return whether it was in the root namespace, where a dead one's NICs must go."""
    with open(OWN_NAMESPACE) as home, network_namespace(ROOT_NAMESPACE):
        ifindexes = {name: ifindex for ifindex, name in socket.if_nameindex()}
        if "lent" not in ifindexes:
            return False
        Links().move(ifindexes["lent"], home.fileno(), host.NIC)
    host.open_uplink()
    return True
