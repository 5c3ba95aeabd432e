"""Loops that no function marks, measured on the instruction clock against a control."""

import os
import socket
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
