"""Raw rtnetlink, by ifindex.

Libraries and iproute2 look devices up with RTM_GETLINK, which makes the kernel
handle a pending link event on the spot and so hides the delay under test.
"""

import socket
import struct
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from netproof.linux import netlink
from netproof.linux.netlink import (
    MAX_MESSAGE,
    Connection,
    attribute,
    split_messages,
    subscribe,
    text,
    unread,
)

# Released under these names too.
HEADER, NLMSG_ERROR = netlink.HEADER, netlink.NLMSG_ERROR
NLM_F_REQUEST, NLM_F_ACK = netlink.NLM_F_REQUEST, netlink.NLM_F_ACK
LISTENER_BUFFER, SO_RCVBUFFORCE = netlink.LISTENER_BUFFER, netlink.SO_RCVBUFFORCE

RTM_NEWLINK, RTM_DELLINK, RTM_GETLINK, RTM_SETLINK, RTM_NEWADDR = 16, 17, 18, 19, 20
LONGEST_SILENCE_SECONDS = 300
RTMGRP_LINK, RTMGRP_IPV4_IFADDR = 0x1, 0x10
IFLA_IFNAME, IFLA_IFALIAS, IFLA_GROUP, IFLA_NET_NS_FD, IFLA_CARRIER = 3, 20, 27, 28, 33
IFLA_MTU = 4
IFF_UP, IFF_RUNNING = 0x1, 0x40

IFINFOMSG = struct.Struct("=BxHiII")
IFADDRMSG = struct.Struct("=BBBBi")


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


def parse_events(data: bytes, now: float) -> Iterator[Event]:
    for kind, offset in split_messages(data):
        if kind == RTM_NEWLINK:
            family, _, ifindex, flags, _ = IFINFOMSG.unpack_from(data, offset)
            # A bridge repeats its ports' events under its own family.
            if family == socket.AF_UNSPEC:
                yield Event(now, kind, ifindex, flags)
        elif kind == RTM_NEWADDR:
            yield Event(now, kind, IFADDRMSG.unpack_from(data, offset)[-1], 0)


class Links(Connection):
    """Changes links in the namespace that it was created in."""

    def set_up(self, ifindex: int, *, up: bool) -> None:
        self._request(RTM_SETLINK, ifindex, flags=IFF_UP if up else 0, change=IFF_UP)

    def set_carrier(self, ifindex: int, *, on: bool) -> None:
        self._request(RTM_SETLINK, ifindex, attribute(IFLA_CARRIER, bytes([on])))

    def set_alias(self, ifindex: int, alias: str) -> None:
        self._request(RTM_SETLINK, ifindex, attribute(IFLA_IFALIAS, alias.encode()))

    def set_mtu(self, ifindex: int, mtu: int) -> None:
        self._request(RTM_SETLINK, ifindex, attribute(IFLA_MTU, struct.pack("=I", mtu)))

    def move(self, ifindex: int, namespace: int, name: str) -> None:
        """Move a link to the namespace with that file descriptor, under a name."""
        target = attribute(IFLA_NET_NS_FD, struct.pack("=I", namespace))
        self._request(RTM_SETLINK, ifindex, target + text(IFLA_IFNAME, name))

    def delete_link(self, ifindex: int) -> None:
        self._request(RTM_DELLINK, ifindex)

    def delete_group(self, group: int) -> None:
        self._request(RTM_DELLINK, 0, attribute(IFLA_GROUP, struct.pack("=I", group)))

    def poll(self, ifindex: int) -> None:
        """Make the kernel handle the link's pending event now. For use between trials."""
        self._request(RTM_GETLINK, ifindex)

    def _request(
        self, kind: int, ifindex: int, attributes: bytes = b"", flags: int = 0, change: int = 0
    ) -> None:
        body = IFINFOMSG.pack(socket.AF_UNSPEC, 0, ifindex, flags, change) + attributes
        self.request(f"link {ifindex}", kind, body)


class Listener:
    """Records notifications in `events`, in the order that the kernel sent them."""

    def __init__(self, groups: int = RTMGRP_LINK) -> None:
        self.events: list[Event] = []
        self._socket = subscribe(socket.NETLINK_ROUTE, groups)
        # Unlike settimeout(), this adds no poll to each receive.
        limit = struct.pack("ll", LONGEST_SILENCE_SECONDS, 0)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, limit)

    def drain(self) -> None:
        """Record all that has arrived."""
        for data in unread(self._socket):
            self.events.extend(parse_events(data, time.monotonic()))

    def forget(self) -> None:
        self.drain()
        self.events.clear()

    def wait(self, wanted: Callable[[Event], bool]) -> int:
        """Return the position of the first wanted event."""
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
        try:
            data = self._socket.recv(MAX_MESSAGE)
        except BlockingIOError as error:
            raise TimeoutError(
                f"wanted another event within {LONGEST_SILENCE_SECONDS} s,"
                f" but saw only {len(self.events)}, ending with {self.events[-3:]}"
            ) from error
        self.events.extend(parse_events(data, time.monotonic()))
