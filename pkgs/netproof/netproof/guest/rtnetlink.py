"""Raw rtnetlink, by ifindex.

Libraries and iproute2 look devices up with RTM_GETLINK, which makes the kernel
handle a pending link event on the spot and so hides the delay under test.
"""

import os
import select
import socket
import struct
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

NLMSG_ERROR = 2
RTM_NEWLINK, RTM_DELLINK, RTM_GETLINK, RTM_SETLINK, RTM_NEWADDR = 16, 17, 18, 19, 20
NLM_F_REQUEST, NLM_F_ACK = 1, 4
RTMGRP_LINK, RTMGRP_IPV4_IFADDR = 0x1, 0x10
IFLA_IFNAME, IFLA_IFALIAS, IFLA_GROUP, IFLA_NET_NS_FD, IFLA_CARRIER = 3, 20, 27, 28, 33
IFF_UP, IFF_RUNNING = 0x1, 0x40
SO_RCVBUFFORCE = 33

HEADER = struct.Struct("=IHHII")
IFINFOMSG = struct.Struct("=BxHiII")
IFADDRMSG = struct.Struct("=BBBBi")

# Holds any burst unread: a lost message would spoil a count, and raises ENOBUFS.
LISTENER_BUFFER = 256 << 20
MAX_MESSAGE = 1 << 15


class Event(NamedTuple):
    """A notification, with the time at which it was read."""

    time: float
    kind: int
    ifindex: int
    flags: int

    @property
    def up(self) -> bool:
        return bool(self.flags & IFF_UP)

    @property
    def running(self) -> bool:
        return bool(self.flags & IFF_RUNNING)


def split_messages(data: bytes) -> Iterator[tuple[int, int]]:
    """Yield the type and the payload's offset of each message in a datagram."""
    offset = 0
    while offset < len(data):
        length, kind, *_ = HEADER.unpack_from(data, offset)
        if length < HEADER.size or offset + length > len(data):
            raise ValueError(f"netlink message of {length} bytes at {offset} of {len(data)}")
        yield kind, offset + HEADER.size
        offset += (length + 3) & ~3


def parse_events(data: bytes, now: float) -> Iterator[Event]:
    for kind, offset in split_messages(data):
        if kind == RTM_NEWLINK:
            family, _, ifindex, flags, _ = IFINFOMSG.unpack_from(data, offset)
            # A bridge repeats its ports' events under its own family.
            if family == socket.AF_UNSPEC:
                yield Event(now, kind, ifindex, flags)
        elif kind == RTM_NEWADDR:
            yield Event(now, kind, IFADDRMSG.unpack_from(data, offset)[-1], 0)


def attribute(kind: int, value: bytes) -> bytes:
    return struct.pack("=HH", 4 + len(value), kind) + value + bytes(-len(value) % 4)


def _open_socket() -> socket.socket:
    return socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE)


class Links:
    """Changes links in the namespace that it was created in."""

    def __init__(self) -> None:
        self._socket = _open_socket()

    def set_up(self, ifindex: int, *, up: bool) -> None:
        self._request(RTM_SETLINK, ifindex, flags=IFF_UP if up else 0, change=IFF_UP)

    def set_carrier(self, ifindex: int, *, on: bool) -> None:
        self._request(RTM_SETLINK, ifindex, attribute(IFLA_CARRIER, bytes([on])))

    def set_alias(self, ifindex: int, alias: str) -> None:
        self._request(RTM_SETLINK, ifindex, attribute(IFLA_IFALIAS, alias.encode()))

    def move(self, ifindex: int, namespace: int, name: str) -> None:
        """Move a link to the namespace with that file descriptor, under a name."""
        target = attribute(IFLA_NET_NS_FD, struct.pack("=I", namespace))
        self._request(RTM_SETLINK, ifindex, target + attribute(IFLA_IFNAME, name.encode() + b"\0"))

    def delete_group(self, group: int) -> None:
        self._request(RTM_DELLINK, 0, attribute(IFLA_GROUP, struct.pack("=I", group)))

    def poll(self, ifindex: int) -> None:
        """Make the kernel handle the link's pending event now. For use between trials."""
        self._request(RTM_GETLINK, ifindex)

    def _request(
        self, kind: int, ifindex: int, attributes: bytes = b"", flags: int = 0, change: int = 0
    ) -> None:
        body = IFINFOMSG.pack(socket.AF_UNSPEC, 0, ifindex, flags, change) + attributes
        header = HEADER.pack(HEADER.size + len(body), kind, NLM_F_REQUEST | NLM_F_ACK, 0, 0)
        self._socket.send(header + body)
        while True:
            reply = self._socket.recv(MAX_MESSAGE)
            for reply_kind, offset in split_messages(reply):
                if reply_kind == NLMSG_ERROR:
                    (status,) = struct.unpack_from("=i", reply, offset)
                    if status:
                        raise OSError(-status, f"link {ifindex}: {os.strerror(-status)}")
                    return


class Listener:
    """Records notifications in `events`, in the order that the kernel sent them."""

    def __init__(self, groups: int = RTMGRP_LINK) -> None:
        self.events: list[Event] = []
        self._socket = _open_socket()
        self._socket.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, LISTENER_BUFFER)
        self._socket.bind((0, groups))

    def drain(self) -> None:
        """Record all that has arrived."""
        while select.select([self._socket], [], [], 0)[0]:
            self._receive()

    def forget(self) -> None:
        self.drain()
        self.events.clear()

    def wait(self, wanted: Callable[[Event], bool]) -> int:
        """Return the position of the first wanted event. The harness times out a hang."""
        position = 0
        while True:
            while position == len(self.events):
                self._receive()
            if wanted(self.events[position]):
                return position
            position += 1

    def wait_for_link(self, ifindex: int, *, running: bool) -> int:
        return self.wait(
            lambda event: (
                event.ifindex == ifindex and event.kind == RTM_NEWLINK and event.running == running
            )
        )

    def _receive(self) -> None:
        data = self._socket.recv(MAX_MESSAGE)
        self.events.extend(parse_events(data, time.monotonic()))
