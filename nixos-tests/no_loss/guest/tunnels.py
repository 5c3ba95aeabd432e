"""Dumps of a VXLAN device's table that pause while others dump or change it."""

import random
import socket
import subprocess
from collections.abc import Callable, Iterator
from itertools import islice

from netproof.guest.system import ip
from netproof.linux import netlink

from .bridge import NDA_DST, NDA_LLADDR, NDMSG, RTM_GETNEIGH
from .dumps import Listing
from .stage import isolate

_FLOOD = "00:00:00:00:00:00"
# More than a buffer holds, so that a dump pauses within one entry.
_FLOOD_REMOTES = 700

# An address and the endpoint that it lies behind.
type Entry = tuple[str, str]


def _change(verb: str, entries: list[Entry]) -> None:
    script = "".join(f"fdb {verb} {mac} dev vtep self dst {remote}\n" for mac, remote in entries)
    subprocess.run(["bridge", "-batch", "-"], input=script, text=True, check=True)


def _hosts(numbers: range) -> list[Entry]:
    return [((0x0600 << 32 | n).to_bytes(6).hex(":"), "192.0.2.1") for n in numbers]


def _buffers() -> Iterator[list[Entry]]:
    body = NDMSG.pack(socket.AF_BRIDGE, 0, 0, 0)
    for data in netlink.Connection().dump_buffers("dumping the fdb", RTM_GETNEIGH, body):
        found = [
            netlink.parse_attributes(netlink.payload(data, offset)[NDMSG.size :])
            for _, offset in netlink.split_messages(data)
        ]
        yield [
            (each[NDA_LLADDR].hex(":"), socket.inet_ntoa(each[NDA_DST]))
            for each in found
            if NDA_DST in each
        ]


def _whole_dump() -> list[Entry]:
    return [entry for buffer in _buffers() for entry in buffer]


def _listing(meanwhile: Callable[[int], object], sure: set[Entry], known: set[Entry]) -> Listing:
    listed: set[Entry] = set()
    pauses = 0
    for pauses, buffer in enumerate(_buffers(), 1):
        listed.update(buffer)
        meanwhile(pauses)
    return Listing(pauses=pauses, missing=len(sure - listed), invented=len(listed - known))


def dumps_with_pauses(hosts: int, seed: int) -> dict[str, Listing]:
    """Stock resumes by position, so an entry is deleted only well ahead of the dump."""
    isolate()
    ip(["link add br0 up type bridge", "link add vtep up master br0 type vxlan id 7 dstport 4789"])
    flood = [(_FLOOD, f"198.18.{n // 256}.{n % 256}") for n in range(_FLOOD_REMOTES)]
    _change("append", flood + _hosts(range(hosts)))
    table, dice = {*flood, *_hosts(range(hosts))}, random.Random(seed)
    last = [entry for entry in _whole_dump() if entry[0] != _FLOOD][-20:]
    newcomers = _hosts(range(hosts, hosts + 50))

    def dump_a_little(_: int) -> None:
        list(islice(_buffers(), dice.randrange(1, 6)))

    def at(pause: int, action: Callable[[], object]) -> Callable[[int], object]:
        return lambda now: now == pause and action()

    listings = {
        "beside other dumps": _listing(dump_a_little, table, table),
        "deletions ahead": _listing(at(1, lambda: _change("delete", last)), table - {*last}, table),
    }
    table -= {*last}
    known = table | {*newcomers}
    listings["additions"] = _listing(at(2, lambda: _change("add", newcomers)), table, known)
    listings["closed"] = _listing(at(2, lambda: ip(["link set vtep down"])), set(), known)
    return listings
