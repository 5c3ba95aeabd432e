"""A router's trunk: seeded changes to its routes, and what a routing daemon hears of it."""

import random
import socket
import subprocess
import time
from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import TypedDict

from netproof.guest.system import ip
from netproof.linux import netlink
from netproof.linux.rtnetlink import RTMGRP_IPV4_IFADDR, RTMGRP_LINK, Links

from .listeners import Habit, Tally, overhear, subscribe
from .stage import QUIET_SECONDS, isolate

_IPV4_ROUTES, _IPV6_ADDRESSES, _IPV6_ROUTES, _NEXTHOPS = 0x40, 0x100, 0x400, 1 << 31
_DAEMON = RTMGRP_LINK | RTMGRP_IPV4_IFADDR | _IPV4_ROUTES | _IPV6_ADDRESSES | _IPV6_ROUTES
_VIDS = range(1, 6)


class Step(TypedDict):
    command: str
    complaints: str
    tables: list[str]
    events: list[str]


def _add_vlan(vid: int) -> list[str]:
    return [
        f"link add v{vid} index {1000 + vid} link trunk up type vlan id {vid}",
        f"address add 10.{vid // 256}.{vid % 256}.1/24 dev v{vid}",
    ]


def _additions(dice: random.Random) -> list[str]:
    """Routes of every kind, on so few prefixes that they share them. Some are refused."""
    vid, other = dice.sample(_VIDS, 2)
    verb = dice.choice(("add", "append", "append", "replace"))
    where = dice.choice(("", "", "table 7", "table 9")) + f" metric {dice.choice((5, 256, 900))}"
    four = f"route {verb} 172.16.{dice.randrange(3)}.0/{dice.choice((24, 25))} {where}"
    six = f"route {verb} {dice.choice(('fd00::/64', 'fe80::/64', '::/0'))} {where}"
    return [
        f"nexthop replace id {vid} via 10.0.{vid}.2 dev v{vid}",
        f"nexthop replace id {10 + vid} via fe80::2 dev v{vid}",
        f"nexthop replace id 20 group {vid}/{other}",
        f"address replace fd01::{dice.randrange(1, 3)}/64 dev v{vid} nodad",
        *dice.sample(
            [
                f"{four} via 10.0.{vid}.2",
                f"{four} via 10.0.{vid}.2 src 10.0.{other}.1",
                f"{four} nexthop via 10.0.{vid}.2 nexthop via 10.0.{other}.2",
                f"{four} nhid {dice.choice((vid, 20))}",
                f"{six} dev v{vid}",
                f"{six} dev v{other}",
                f"{six} via fe80::3 dev v{vid}",
                f"{six} nexthop via fe80::4 dev v{vid} nexthop via fe80::5 dev v{other}",
                f"{six} nhid {10 + vid}",
            ],
            5,
        ),
    ]


def _event(dice: random.Random) -> list[str]:
    vid = dice.choice(_VIDS)
    address = f"10.0.{vid}.1/24 dev v{vid}"
    # More than the patched kernel deletes one by one.
    many = [f"route replace 172.17.{n // 256}.{n % 256} via 10.0.{vid}.2" for n in range(300)]
    return dice.choice(
        [
            [f"link set v{vid} down"],
            [f"link set v{vid} up"],
            [*many, f"link set v{vid} down", f"link set v{vid} up"],
            ["link set trunk down", "link set trunk up"],
            [f"link delete v{vid}", *_add_vlan(vid)],
            [f"link set v{vid} {dice.choice(('master red', 'nomaster'))}"],
            [f"address delete {address}", f"address add {address}"],
            [f"address add fd01::1/64 dev v{vid} nodad"],
            [f"nexthop delete id {dice.choice((vid, 10 + vid, 20))}"],
            [f"route delete {dice.choice(('fd00::/64', 'fe80::/64'))} dev v{vid}"],
        ]
    )


def _attempt(commands: list[str]) -> subprocess.CompletedProcess[str]:
    script = "".join(f"{each}\n" for each in commands)
    command = ["ip", "-force", "-batch", "-"]
    return subprocess.run(command, input=script, text=True, capture_output=True, check=False)


def story(seed: int, steps: int, *, beside_an_overrun_listener: bool) -> list[Step]:
    """Such a listener makes the patched kernel take stock's way through every table."""
    isolate(ipv6=True)
    with subscribe(Habit(RTMGRP_LINK if beside_an_overrun_listener else 0, buffer=2)):
        ip(["link add trunk address 02:00:00:00:00:01 up type dummy"])
        for vid in _VIDS:
            time.sleep(QUIET_SECONDS)
            ip(_add_vlan(vid))
        # A VRF's rule splits the main table from the local one, which has routes by now.
        ip(["link add red address 02:00:00:00:00:02 up type vrf table 7"])
        time.sleep(QUIET_SECONDS)
        daemon = netlink.subscribe(socket.NETLINK_ROUTE, _IPV4_ROUTES | _IPV6_ROUTES | _NEXTHOPS)
        dice = random.Random(seed)
        return [_step(_additions(dice) + _event(dice), daemon) for _ in range(steps)]


def _step(commands: list[str], daemon: socket.socket) -> Step:
    complaints = ""
    # The kernel finishes a change of links or addresses later, and routes must not race with it.
    for are_routes, batch in groupby(commands, lambda each: each.startswith(("route", "nexthop"))):
        for part in [list(batch)] if are_routes else [[each] for each in batch]:
            complaints += _attempt(part).stderr
            time.sleep(QUIET_SECONDS)
    tables = _attempt(["route show table all", "nexthop show", "address show"]).stdout
    # A header has the sender's port and the time, and the order of events is not specified.
    events = [(data[4:8] + data[netlink.HEADER.size :]).hex() for data in netlink.unread(daemon)]
    return Step(
        command=commands[-1],
        complaints=complaints,
        tables=tables.splitlines(),
        events=sorted(events),
    )


def _missed_beside_a_witness(habit: Habit, action: Callable[[], object]) -> Tally:
    time.sleep(QUIET_SECONDS)
    with netlink.subscribe(socket.NETLINK_ROUTE, habit.groups) as witness:
        messages, overruns = overhear(habit, action)
        sent = sum(1 for _ in netlink.unread(witness))
    if not sent:
        raise RuntimeError("the kernel sent nothing")
    return Tally(missed=sent - len(messages), overruns=overruns)


def daemon_beside_a_trunk(vlans: int, routes: int) -> dict[str, Tally]:
    """The routes are on another device. Stock walks them for each VLAN, and so feeds the daemon."""
    isolate(ipv6=True)
    ip(f"link add {name} up type dummy" for name in ("trunk", "uplink"))
    ip(command for vid in range(1, vlans + 1) for command in _add_vlan(vid))
    ip(f"route add 172.16.{n // 256}.{n % 256} dev uplink" for n in range(routes))
    ip(f"route add fd00:{n:x}::/64 dev uplink" for n in range(routes))
    links, trunk = Links(), socket.if_nametoindex("trunk")
    return {
        name: _missed_beside_a_witness(Habit(_DAEMON, rest=rest), action)
        for name, rest, action in (
            ("down", 0.015, partial(links.set_up, trunk, up=False)),
            ("up", 0.002, partial(links.set_up, trunk, up=True)),
            ("deleted", 0.015, partial(links.delete_link, trunk)),
        )
    }
