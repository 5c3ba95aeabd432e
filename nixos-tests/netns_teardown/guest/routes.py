"""Random IPv6 routes and device events, beside a model of what each event must do."""

import json
import os
import random
import socket
from collections import Counter
from typing import NamedTuple, TypedDict

from netproof.guest.system import ip, output
from netproof.linux import netlink

from .plumbing import RTMSG

RTMGRP_IPV6_ROUTE, RTPROT_STATIC, RTA_PRIORITY = 0x400, 4, 6

_DEVICES = ("d0", "d1", "d2", "d3")
# How many paths a route may have. A table with multipath routes is searched differently.
_PATHS_BY_TABLE = {"main": (1, 2, 3), "7": (1,)}
# What each event does, and the state that it leaves a device in.
_EVENTS = {
    "up": {
        "carrier off": ("set {} carrier off", "no carrier"),
        "down": ("set {} down", "down"),
        "delete": ("delete {}", "gone"),
    },
    "no carrier": {"carrier on": ("set {} carrier on", "up")},
    "down": {"up": ("set {} up", "up")},
    "gone": {"create": ("add {} up type dummy", "up")},
}
_FLAGS_AFTER = {"carrier off": "linkdown", "down": "dead linkdown", "carrier on": "", "up": ""}


class Hop(NamedTuple):
    device: str
    gateway: str
    flags: str


# By table and destination.
type Routes = dict[tuple[str, str], set[Hop]]


class Trial(TypedDict):
    mismatches: list[str]
    # How often an event changed the routes, by event.
    effects: dict[str, int]


def _dump() -> Routes:
    return {
        (route.get("table", "main"), route["dst"]): {
            Hop(hop["dev"], hop["gateway"], " ".join(sorted(hop["flags"])))
            for hop in route.get("nexthops", [route])
        }
        for route in json.loads(output("ip -6 -json route show table all proto static"))
    }


def _expected(routes: Routes, event: str, device: str) -> Routes:
    result = {}
    for key, hops in routes.items():
        others = {hop for hop in hops if hop.device != device}
        own = set() if event == "delete" else hops - others
        after = others | {hop._replace(flags=_FLAGS_AFTER[event]) for hop in own}
        if any("dead" not in hop.flags for hop in after):
            result[key] = after
    return result


def _new_route(generator: random.Random, devices: list[str]) -> str:
    table = generator.choice(list(_PATHS_BY_TABLE))
    paths = generator.sample(range(1, 9), generator.choice(_PATHS_BY_TABLE[table]))
    hops = " ".join(f"nexthop via fe80::{path} dev {generator.choice(devices)}" for path in paths)
    destination = f"2001:db8:{generator.randrange(1, 7)}::/{generator.choice((48, 64))}"
    return f"route replace {destination} table {table} proto static {hops}"


def follow_events(seed: int, steps: int) -> Trial:
    os.unshare(os.CLONE_NEWNET)
    generator = random.Random(seed)
    ip(f"link add {device} up type dummy" for device in _DEVICES)
    states = dict.fromkeys(_DEVICES, "up")
    mismatches, effects = [], Counter[str]()
    for step in range(steps):
        if usable := [device for device in _DEVICES if states[device] == "up"]:
            ip(_new_route(generator, usable) for _ in range(4))
        device = generator.choice(_DEVICES)
        event, (command, after) = generator.choice(list(_EVENTS[states[device]].items()))
        states[device] = after
        before = _dump()
        ip([f"link {command.format(device)}"])
        if "carrier" in event:
            # Showing a link makes the kernel handle its pending event.
            output(f"ip link show dev {device}")
        expected, actual = _expected(before, event, device), _dump()
        if actual != expected:
            mismatches.append(f"step {step}, {event} {device}: expected {expected}, found {actual}")
        effects[event] += actual != before
    return Trial(mismatches=mismatches, effects=effects)


def metrics_as_deleted(metrics: list[int]) -> list[int]:
    """Add a route to one prefix for each metric, and close their device."""
    os.unshare(os.CLONE_NEWNET)
    ip(["link add d0 up type dummy"])
    ip(f"route add 2001:db8::/64 dev d0 proto static metric {metric}" for metric in metrics)
    with netlink.subscribe(socket.NETLINK_ROUTE, RTMGRP_IPV6_ROUTE) as listener:
        ip(["link set d0 down"])
        routes = [netlink.payload(data, netlink.HEADER.size) for data in netlink.unread(listener)]
    return [
        int.from_bytes(netlink.parse_attributes(route[RTMSG.size :])[RTA_PRIORITY], "little")
        for route in routes
        if RTMSG.unpack_from(route)[5] == RTPROT_STATIC
    ]
