"""Changes to a large VXLAN table while a listener is behind. For the instruction clock.

On stock each change searches a long bucket, which gives the listener time to read.
"""

import itertools
import socket
import time

from netproof.guest.system import ip
from netproof.linux import netlink

from .bridge import (
    NDA_DST,
    NDA_LLADDR,
    NDMSG,
    NTF_SELF,
    NUD_NOARP,
    NUD_REACHABLE,
    RTM_DELNEIGH,
    RTM_NEWNEIGH,
    RTMGRP_NEIGH,
)
from .frames import mac
from .listeners import Habit, bytes_queued, subscribe
from .stage import isolate

BUCKETS = 256
_AT_ONCE = 200
_SLEEPER = Habit(RTMGRP_NEIGH, buffer=8 << 20)


def _seconds_for_each(kind: int, hosts: tuple[int, ...]) -> float:
    head = NDMSG.pack(
        socket.AF_BRIDGE, socket.if_nametoindex("vtep"), NUD_REACHABLE | NUD_NOARP, NTF_SELF
    )
    head += netlink.attribute(NDA_DST, socket.inet_aton("192.0.2.1"))
    flags = netlink.NLM_F_CREATE if kind == RTM_NEWNEIGH else 0
    bodies = (head + netlink.attribute(NDA_LLADDR, mac(host)) for host in hosts)
    batch = netlink.batch(kind, bodies, flags)
    connection, started = netlink.Connection(), time.monotonic()
    connection.send("changing entries", batch)
    return (time.monotonic() - started) / len(hosts)


def nanoseconds_per_change(entries: int) -> dict[str, float]:
    """The oldest entries are deleted, which stock finds last."""
    isolate()
    ip(["link add vtep type vxlan id 7 dstport 4789"])
    newest, oldest = (itertools.batched(itertools.count(), _AT_ONCE, strict=True) for _ in range(2))
    for hosts in itertools.islice(newest, entries // _AT_ONCE):
        _seconds_for_each(RTM_NEWNEIGH, hosts)

    def turn_over() -> tuple[float, float]:
        added = _seconds_for_each(RTM_NEWNEIGH, next(newest))
        return added, _seconds_for_each(RTM_DELNEIGH, next(oldest))

    with subscribe(_SLEEPER) as sleeper:
        while bytes_queued(sleeper) < _SLEEPER.buffer // 4:
            turn_over()
        additions, deletions = zip(*(turn_over() for _ in range(5)), strict=True)
    return {"addition": min(additions) * 1e9, "deletion": min(deletions) * 1e9}
