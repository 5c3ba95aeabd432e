"""Loops that no function marks, measured on the instruction clock against a control."""

import os
import socket
import timeit
from functools import partial
from typing import TypedDict

from netproof.guest import tracing
from netproof.guest.system import ip
from netproof.linux.rtnetlink import Links


class Cost(TypedDict):
    control: float
    loaded: float


def cost_of_flapping(function: str, name: str) -> float:
    links, ifindex = Links(), socket.if_nametoindex(name)

    def flap() -> None:
        links.set_up(ifindex, up=True)
        links.set_up(ifindex, up=False)

    return tracing.quickest_call(function, flap)


def neighbour_flush(foreign: int) -> Cost:
    """Close a device that has no neighbours, without and with another device's in the table."""
    os.unshare(os.CLONE_NEWNET)
    ip(["link add idle type bridge", "link add busy up type bridge"])
    control = cost_of_flapping("neigh_ifdown", "idle")
    ip(
        f"neighbour add 10.0.{number // 256}.{number % 256} lladdr 02:00:00:00:00:01 dev busy"
        for number in range(foreign)
    )
    return Cost(control=control, loaded=cost_of_flapping("neigh_ifdown", "idle"))


def vlan_walk() -> Cost:
    """Flap a device that has no VLAN device on it, before and after it joins a bridge."""
    os.unshare(os.CLONE_NEWNET)
    ip(["link add port type veth peer name other", "link add br0 type bridge"])
    control = cost_of_flapping("vlan_device_event", "port")
    ip(["link set port master br0"])
    return Cost(control=control, loaded=cost_of_flapping("vlan_device_event", "port"))


def _sysctl_search(suffix: str) -> float:
    os.unshare(os.CLONE_NEWNET)
    ip(f"link add d{number:02}{suffix} type dummy" for number in range(100))
    search = partial(os.access, "/proc/sys/net/ipv4/conf/d50-", os.F_OK)
    return min(timeit.repeat(search, number=1, repeat=50))


def sysctl_searches() -> Cost:
    """Look for a missing name among short ones, and among long ones that differ as early."""
    return Cost(control=_sysctl_search("x"), loaded=_sysctl_search("x" * 12))
