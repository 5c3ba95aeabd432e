"""Dumps of a table that changes between reads.

Stock walks one list for each port, in the order of their ifindexes, and resumes by position.
So it lists an address unless that moves to a port already done, or the list gets shorter.
"""

import itertools
import random
from collections.abc import Callable, Iterable
from typing import TypedDict

from . import frames
from .bridge import NO_AGEING, Bridge, parse_entries
from .stage import isolate
from .talker import talking
from .taps import Tap

_CHURN = 40


class Listing(TypedDict):
    pauses: int
    missing: int
    # Listed at a place where the address never was.
    invented: int


class _Table:
    def __init__(self, hosts: int, seed: int) -> None:
        isolate()
        self.chance = random.Random(seed)
        self.bridge = Bridge(3, f"mcast_snooping 0 {NO_AGEING}")
        self.before, self.home, self.after = self.bridge.ports
        self.been: set[tuple[int, int]] = set()
        everyone = self.chance.sample(range(hosts + hosts // 4), hosts + hosts // 4)
        # Dumps must list the residents. The visitors lie between them in the table.
        self.residents = [host for host in everyone if host < hosts]
        self.visitors = [host for host in everyone if host >= hosts]
        self._unborn = itertools.count(len(everyone))
        self.move(everyone, self.home)

    def move(self, hosts: list[int], port: Tap) -> None:
        port.send(map(frames.hello, hosts))
        self.been.update((host, port.ifindex) for host in hosts)

    def some(self, hosts: list[int]) -> list[int]:
        return self.chance.sample(hosts, len(hosts) // 4)

    def there_and_back(self) -> None:
        hosts = self.some(self.residents)
        self.move(hosts, self.chance.choice([self.before, self.after]))
        self.move(hosts, self.home)

    def onward(self) -> None:
        self.move(self.some(self.residents), self.after)

    def others_roam(self) -> None:
        self.move(self.some(self.visitors), self.chance.choice(self.bridge.ports))

    def others_come_and_go(self) -> None:
        for place in self.chance.sample(range(len(self.visitors)), _CHURN):
            self.bridge.forget(self.home, self.visitors[place])
            self.visitors[place] = next(self._unborn)
            self.move([self.visitors[place]], self.home)

    def read(self, port: Tap | None, pause: Callable[[], None]) -> Listing:
        reads = []
        for data in self.bridge.dump(port):
            reads.append(data)
            pause()
        return self.judge(reads)

    def judge(self, dump: Iterable[bytes]) -> Listing:
        reads = list(dump)
        listed = {(entry.host, entry.port) for entry in parse_entries(reads)}
        return Listing(
            pauses=len(reads) - 1,
            missing=len(set(self.residents) - {host for host, _ in listed}),
            invented=len(listed - self.been),
        )


def with_pauses(hosts: int, seed: int) -> dict[str, Listing]:
    table = _Table(hosts, seed)
    listings = {}
    for change in (table.others_come_and_go, table.there_and_back, table.others_roam):
        listings[f"{change.__name__}, all ports"] = table.read(None, change)
        listings[f"{change.__name__}, one port"] = table.read(table.home, change)
    listings["onward, all ports"] = table.read(None, table.onward)
    return listings


def beside_a_loop(hosts: int, dumps: int, seed: int) -> tuple[int, list[Listing]]:
    """The visitors flap meanwhile. Return the number of their frames too."""
    table = _Table(hosts, seed)
    ports = table.bridge.ports
    table.been.update(itertools.product(table.visitors, (port.ifindex for port in ports)))
    with talking(ports, [frames.hello(host) for host in table.visitors]) as talked:
        reads = [list(table.bridge.dump(table.home if turn % 2 else None)) for turn in range(dumps)]
    return talked[0], [table.judge(each) for each in reads]
