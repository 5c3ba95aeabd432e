"""A router's namespace: a VRF, two bridges, and two VXLANs that each have a socket."""

import socket
from functools import partial

from netproof.guest.system import ip
from netproof.guest.waiting import receiving
from netproof.linux import netlink
from netproof.linux.namespaces import network_namespace
from netproof.linux.rtnetlink import IFINFOMSG, RTM_DELLINK, RTMGRP_LINK

from .containers import FIRST_PORT, Fleet
from .host import TEARDOWN_SECONDS
from .reaper import Reaper, let_settle, reaping
from .runtimes import seconds_for


def _start_router() -> Fleet:
    fleet = Fleet("idle container", [0])
    commands = ["link add tenant up type vrf table 10"]
    for number in (1, 2):
        commands += [
            f"link add br{number} up master tenant type bridge",
            f"link add vx{number} up master br{number} type vxlan id {number} dstport 479{number}",
        ]
    with network_namespace(fleet.path(0)):
        ip(commands)
    return fleet


def _stop_router(reaper: Reaper, fleet: Fleet, listener: socket.socket) -> None:
    reaper.release(fleet)
    with receiving("the deletion of a router's veth", listener, TEARDOWN_SECONDS):
        while True:
            data = listener.recv(netlink.MAX_MESSAGE)
            for kind, offset in netlink.split_messages(data):
                family, _, ifindex, _, _ = IFINFOMSG.unpack_from(data, offset)
                if (kind, family, ifindex) == (RTM_DELLINK, socket.AF_UNSPEC, FIRST_PORT):
                    return


def seconds_to_stop(samples: int) -> list[float]:
    """From the release of each router until the host's end of its veth is gone."""
    seconds = []
    with reaping() as reaper:
        for _ in range(samples):
            fleet = _start_router()
            let_settle()
            with netlink.subscribe(socket.NETLINK_ROUTE, RTMGRP_LINK) as listener:
                seconds.append(seconds_for(partial(_stop_router, reaper, fleet, listener)))
            reaper.wait()
    return seconds
