"""Drops as the kernel's several counters see them."""

import os
import re
import socket
import struct
from contextlib import ExitStack
from typing import TypedDict

from netproof.guest import tracing
from netproof.linux.files import read
from netproof.linux.namespaces import OWN_NAMESPACE
from netproof.udp_drops import sources, tracefs
from netproof.udp_drops.sockets import endpoint

from . import places, transfer
from .transfer import BURSTS

SO_COOKIE = 57
DROP_EVENT = "udp/udp_rcvbuf_drop"
OLD_EVENT = "udp/udp_fail_queue_rcv_skb"


class Explained(TypedDict):
    events: list[dict[str, object]]
    # From the socket's own figures.
    expected: list[dict[str, object]]


def _buffer_errors() -> int:
    names, values = re.findall(r"^Udp: (.*)", read("/proc/self/net/snmp"), re.MULTILINE)
    return int(values.split()[names.split().index("RcvbufErrors")])


def has_event(event: str) -> bool:
    return tracefs.has_event(event)


def fields_of(event: str) -> list[str]:
    described = read(f"{tracefs.root()}/events/{event}/format")
    return re.findall(r"field:.* (?!common_)(\w+)(?:\[.*\])?;\toffset", described)


def tally(producer: str, burst: str) -> dict[str, int]:
    events = [event for event in (OLD_EVENT, DROP_EVENT) if has_event(event)]
    with places.producer_at(producer), ExitStack() as stack:
        counters = {event: stack.enter_context(tracing.count_events(event)) for event in events}
        errors_before = _buffer_errors()
        outcome = transfer.consume(transfer.receiver(), producer, BURSTS[burst])
        return {event: counter.hits for event, counter in counters.items()} | {
            "RcvbufErrors": _buffer_errors() - errors_before,
            "the socket's counter": outcome["socket_drops"],
            "sent minus received": outcome["sent"] - outcome["received"],
        }


def fill(opened: socket.socket, size: int, datagrams: int) -> None:
    with socket.socket(opened.family, socket.SOCK_DGRAM) as sender:
        for _ in range(datagrams):
            sender.sendto(bytes(size), opened.getsockname())


def explain(host: str, size: int, datagrams: int) -> Explained:
    """Overflow a socket that nobody reads."""
    places.nest()
    opened = transfer.receiver(50_000, host)
    with sources.events() as source:
        fill(opened, size, datagrams)
        events = [source.parse(line)._asdict() for line in source.buffer.lines(1 << 20)]
    queued, limit = struct.unpack(
        "=II", opened.getsockopt(socket.SOL_SOCKET, transfer.SO_MEMINFO, 8)
    )
    accepted = len(transfer.drain(opened))
    drop = sources.Event(
        cookie=int.from_bytes(opened.getsockopt(socket.SOL_SOCKET, SO_COOKIE, 8), "little"),
        namespace=os.stat(OWN_NAMESPACE).st_ino,
        address=endpoint(*opened.getsockname()[:2]),
        cause="buffer_full",
        queued=queued,
        limit=limit,
        truesize=queued // accepted,
        set_by_application=True,
    )
    warning = drop._replace(cause=None, queued=queued - drop.truesize)
    return Explained(
        events=events, expected=[warning._asdict(), *[drop._asdict()] * (datagrams - accepted)]
    )


def through_a_tiny_buffer(size: int) -> dict[str, int]:
    places.nest()
    opened = transfer.receiver(1, places.LOOPBACK)
    fill(opened, size, 2)
    return {
        "limit": opened.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF),
        "bytes": sum(map(len, transfer.drain(opened))),
        "drops": transfer.drops_of(opened),
    }
