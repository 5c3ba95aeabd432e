"""What ageing removes, and what listeners hear of it. For the instruction clock."""

import random
import socket
import time
from typing import TypedDict

from netproof.linux import netlink

from . import frames
from .bridge import NTF_EXT_LEARNED, NUD_NOARP, NUD_REACHABLE, RTMGRP_NEIGH, Bridge, parse_entries
from .listeners import Habit, Tally, audience
from .stage import isolate

_RATE = 500
_AGEING_SECONDS = 64
# A timer that was set a minute ahead fires seconds late, and stock then expires in one burst.
_LEAD_IN_SECONDS = 10
_HABITS = {
    "prompt": Habit(RTMGRP_NEIGH),
    "slow": Habit(RTMGRP_NEIGH, batch=1, rest=0.001),
    "bursty": Habit(RTMGRP_NEIGH, rest=0.15),
}

_SHORT, _LONG = 8, 300
# The fate of each kind of entry, once it has been left alone for the ageing time.
_STAY = ("refreshed", "roaming", "static", "external", "watched static", "made static")
_GO = ("silent", "roamed once", "added dynamic", "watched dynamic", "made dynamic", "taken over")


class Expiries(TypedDict):
    learnt: int
    left: int
    listeners: dict[str, Tally]


def expire_steadily(hosts: int, seed: int) -> Expiries:
    isolate()
    chance = random.Random(seed)
    bridge = Bridge(2, f"mcast_snooping 0 ageing_time {_AGEING_SECONDS * 100}")
    pilots = 10 * _LEAD_IN_SECONDS
    due = time.monotonic()
    for host in range(pilots + hosts):
        due += 0.1 if host < pilots else chance.expovariate(_RATE)
        time.sleep(max(0, due - time.monotonic()))
        chance.choice(bridge.ports).send([frames.hello(host)])
    learnt = bridge.hosts()
    with audience(_HABITS, seed) as heard:
        time.sleep(_AGEING_SECONDS * 1.25)
    return Expiries(
        learnt=len(learnt) - pilots,
        left=len(bridge.hosts()),
        listeners={
            name: Tally(
                missed=len(
                    learnt - {each.host for each in parse_entries(messages) if each.deleted}
                ),
                overruns=overruns,
            )
            for name, (messages, overruns) in heard.items()
        },
    )


class _Population:
    def __init__(self, each: int, ageing_seconds: int, seed: int) -> None:
        isolate()
        # With a default VLAN, each entry that is added by hand would get a twin in it.
        options = f"mcast_snooping 0 vlan_default_pvid 0 ageing_time {ageing_seconds * 100}"
        self.bridge = bridge = Bridge(2, options)
        self.listener = netlink.subscribe(socket.NETLINK_ROUTE, RTMGRP_NEIGH)
        self.kinds = [*_STAY, *_GO] * each
        self._chance = random.Random(seed)
        self._chance.shuffle(self.kinds)
        here, there = bridge.ports
        for host, kind in enumerate(self.kinds):
            if kind in ("static", "watched static", "made dynamic"):
                bridge.put(here, host, NUD_NOARP, watch=kind == "watched static")
            elif kind in ("external", "taken over"):
                bridge.put(here, host, NUD_REACHABLE, NTF_EXT_LEARNED)
            elif kind in ("added dynamic", "watched dynamic"):
                bridge.put(here, host, NUD_REACHABLE, watch=kind == "watched dynamic")
            else:
                here.send([frames.hello(host)])
        self.live(2)
        for host in self.of("made static"):
            bridge.put(here, host, NUD_NOARP)
        for host in self.of("made dynamic"):
            bridge.put(here, host, NUD_REACHABLE)
        there.send(map(frames.hello, self.of("taken over") + self.of("roamed once")))

    def of(self, kind: str) -> list[int]:
        return [host for host, each in enumerate(self.kinds) if each == kind]

    def live(self, seconds: int) -> None:
        refreshed, roaming = self.of("refreshed"), self.of("roaming")
        for _ in range(seconds // 2):
            time.sleep(2)
            self.bridge.ports[0].send(map(frames.hello, refreshed))
            self._chance.choice(self.bridge.ports).send(map(frames.hello, roaming))

    def census(self) -> dict[str, int]:
        present = self.bridge.hosts()
        return {kind: len(present.intersection(self.of(kind))) for kind in (*_STAY, *_GO)}


def age_each_kind(change: str, each: int, seed: int) -> dict[str, tuple[object, object]]:
    """Return what was seen and what stock shows, for each observation."""
    first, then = {"kept": (_SHORT, _SHORT), "shortened": (_LONG, _SHORT)}.get(
        change, (_SHORT, 5 * _SHORT)
    )
    people = _Population(each, first, seed)
    if change == "lengthened":
        people.bridge.set_ageing(then)
    if change != "kept":
        people.live(2 * _SHORT)
    early = people.census()
    if change == "shortened":
        people.bridge.set_ageing(then)
    people.live(2 * then)
    late = people.census()

    events = list(parse_entries(netlink.unread(people.listener)))
    watched = people.of("watched static")
    people.bridge.ports[0].send(map(frames.hello, watched))
    woken = [event.host for event in parse_entries(netlink.unread(people.listener))]
    # A second silence must be reported like the first.
    people.live(2 * then)
    again = parse_entries(netlink.unread(people.listener))

    def compare(heard: list[int], wanted: list[int]) -> tuple[object, object]:
        return sorted(heard), sorted(wanted)

    return {
        "entries before their time": (early, dict.fromkeys(early, each)),
        "entries after it": (late, dict.fromkeys(_STAY, each) | dict.fromkeys(_GO, 0)),
        "deletions heard": compare(
            [event.host for event in events if event.deleted],
            [host for kind in _GO for host in people.of(kind)],
        ),
        "silences heard": compare([event.host for event in events if event.inactive], watched),
        "returns heard": compare(woken, watched),
        "second silences heard": compare([each.host for each in again if each.inactive], watched),
    }
