"""What ports with thousands of VLANs cost. Meant for the instruction clock."""

import os
import socket
from functools import partial
from typing import TypedDict

from netproof.guest import tracing
from netproof.guest.system import ip

from .fdb import Bridges
from .rig import BRIDGE, create_bridge
from .timing import timed_at_rest

MOST_VLANS = 4093


class Life(TypedDict):
    given: float
    # The bridge has its own record of each VLAN by then.
    given_to_another: float
    port_deleted: float
    bridge_deleted: float


def _bridge_of_dummies(ports: int) -> list[int]:
    os.unshare(os.CLONE_NEWNET)
    create_bridge(vlans=True)
    ip(f"link add port{number} up master {BRIDGE} type dummy" for number in range(ports))
    return [socket.if_nametoindex(f"port{number}") for number in range(ports)]


def life(vlans: int, ports: int) -> Life:
    """One port gets its VLANs and is deleted. Then a bridge of `ports` like it is."""
    first, *others = _bridge_of_dummies(1 + ports)
    bridges = Bridges()
    give = partial(bridges.set_vlans, vids=range(2, 2 + vlans), present=True)
    given = timed_at_rest(partial(give, first))
    port_deleted = timed_at_rest(partial(bridges.delete_link, first))
    later = [timed_at_rest(partial(give, port)) for port in others]
    bridge_deleted = timed_at_rest(partial(bridges.delete_link, socket.if_nametoindex(BRIDGE)))
    return Life(
        given=given,
        given_to_another=later[-1],
        port_deleted=port_deleted,
        bridge_deleted=bridge_deleted,
    )


def search_for_ids(vlans: int) -> float:
    """The time to enter 50 more ids in the list of a port that has so many."""
    (port,), bridges = _bridge_of_dummies(1), Bridges()
    more = range(2 + vlans, 52 + vlans)
    bridges.set_vlans(port, range(2, more.start), present=True)

    def add_and_delete() -> None:
        bridges.set_vlans(port, more, present=True)
        bridges.set_vlans(port, more, present=False)

    seconds = tracing.quickest_call("vlan_vid_add", add_and_delete, tries=3)
    ip([f"link delete {BRIDGE}"])
    return seconds
