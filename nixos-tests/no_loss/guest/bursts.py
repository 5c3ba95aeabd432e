"""Listeners during a burst of link events. For the instruction clock."""

import math
import random
import time
from typing import TypedDict

from netproof.linux import netlink
from netproof.linux.files import read
from netproof.linux.rtnetlink import RTM_NEWADDR, RTMGRP_LINK, parse_events

from .listeners import FOR_EVER, Habit, Heard, Tally, audience, bytes_queued, subscribe
from .stage import isolate
from .trunk import AT_ONCE, EACH_SECOND, Trunk

RTMGRP_IPV6_IFADDR, RTMGRP_IPV6_ROUTE = 0x100, 0x400
RTM_NEWROUTE, RTA_OIF, RTMSG_SIZE = 24, 4, 12
# The multicast, link-local and local ones.
_ROUTES_PER_LINK = 3
DAD_SECONDS = 5
# The trunk's own messages take room too.
_SLACK = 4


class Share(Tally):
    stock_misses: int


class Burst(TypedDict):
    followed: int
    listeners: dict[str, Share]


def _message_size(trunk: Trunk) -> int:
    with subscribe(Habit(RTMGRP_LINK)) as listener:
        trunk.links.set_alias(trunk.vlans[0], "x")
        return bytes_queued(listener) // len(list(netlink.unread(listener)))


def _stock_misses(habit: Habit, vlans: int, room: int) -> int:
    """The most that stock loses. Its steps are larger than a default buffer."""
    if habit.buffer:
        return 0
    if habit.first_rest == FOR_EVER:
        return vlans - room + _SLACK
    steps = math.ceil((vlans - AT_ONCE) / EACH_SECOND)
    return max(0, AT_ONCE - room) + steps * max(0, EACH_SECOND - room) + _SLACK


def link_listeners(vlans: int, seed: int) -> dict[str, Burst]:
    isolate()
    trunk = Trunk(vlans)
    size = _message_size(trunk)
    room = int(read("/proc/sys/net/core/rmem_default")) // size

    def outlasting(seconds: int) -> int:
        """A buffer for what stock sends in that time, and half a step more."""
        return (AT_ONCE + seconds * EACH_SECOND + EACH_SECOND // 2) * size

    habits = {
        "slow": Habit(RTMGRP_LINK, batch=1, rest=0.006, buffer=outlasting(1)),
        "bursty": Habit(RTMGRP_LINK, rest=0.8, buffer=outlasting(1)),
        "sleeping": Habit(RTMGRP_LINK, first_rest=2.5, buffer=outlasting(2)),
        "slow, default buffer": Habit(RTMGRP_LINK, batch=1, rest=0.006),
        "bursty, default buffer": Habit(RTMGRP_LINK, rest=0.4),
        "never reading": Habit(RTMGRP_LINK, first_rest=FOR_EVER),
    }
    # Alone too, since one that holds the burst back shields the others.
    casts = {name: {name: habit} for name, habit in habits.items() if habit.first_rest != FOR_EVER}
    casts["together"] = habits
    bursts = {}
    for name in random.Random(seed).sample(list(casts), len(casts)):
        with audience(casts[name], seed) as heard:
            trunk.flip()
            trunk.wait()
        bursts[f"{name}, carrier {'on' if trunk.has_carrier else 'off'}"] = Burst(
            followed=trunk.followed(),
            listeners={
                who: Share(
                    missed=vlans - len(_links_heard(trunk, each)),
                    overruns=each.overruns,
                    stock_misses=_stock_misses(habits[who], vlans, room),
                )
                for who, each in heard.items()
            },
        )
    return bursts


def _links_heard(trunk: Trunk, heard: Heard) -> set[int]:
    events = (event for data in heard.messages for event in parse_events(data, 0))
    last = {event.ifindex: event.running for event in events}
    return {ifindex for ifindex in trunk.vlans if last.get(ifindex) == trunk.has_carrier}


def _ipv6_heard(trunk: Trunk, heard: Heard) -> int:
    """Count the announcements of the VLANs' addresses and routes."""
    count = 0
    for data in set(heard.messages):
        for event in parse_events(data, 0):
            count += event.kind == RTM_NEWADDR and event.ifindex in trunk.vlans
        for kind, offset in netlink.split_messages(data):
            if kind == RTM_NEWROUTE:
                found = netlink.parse_attributes(netlink.payload(data, offset)[RTMSG_SIZE:])
                count += int.from_bytes(found[RTA_OIF], "little") in trunk.vlans
    return count


def ipv6_listener(vlans: int, seed: int, *, routes: bool) -> Burst:
    """It hears no link message, yet the burst's pace decides what it hears."""
    isolate(ipv6=True)
    trunk = Trunk(vlans)
    if routes:
        habit = Habit(RTMGRP_IPV6_IFADDR | RTMGRP_IPV6_ROUTE, batch=1, rest=0.002, buffer=1 << 20)
    else:
        habit = Habit(RTMGRP_IPV6_IFADDR, batch=1, rest=0.005)
    with audience({"slow": habit}, seed) as heard:
        trunk.flip()
        trunk.wait()
        # A kernel may bring the links up early, and still detect duplicates at stock's pace.
        time.sleep(vlans / EACH_SECOND + DAD_SECONDS)
    announced = vlans * (1 + routes * _ROUTES_PER_LINK)
    share = Share(
        missed=announced - _ipv6_heard(trunk, heard["slow"]),
        overruns=heard["slow"].overruns,
        stock_misses=0,
    )
    return Burst(followed=trunk.followed(), listeners={"slow": share})
