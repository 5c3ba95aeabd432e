"""Both ends of a cable: tap devices to send and receive on, and packet sockets that watch."""

import os
import socket
from collections.abc import Iterable, Iterator

from netproof.guest.capture import ETH_P_ALL, MARK, Frame, parse_frame
from netproof.guest.system import open_tap
from netproof.linux.netlink import SO_RCVBUFFORCE

_MAX_FRAME = 2048


class Tap:
    """The kernel has handled a frame when its write returns."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._descriptor = open_tap(name)
        os.set_blocking(self._descriptor, False)
        self.ifindex = socket.if_nametoindex(name)

    def fileno(self) -> int:
        return self._descriptor

    def send(self, frames: Iterable[bytes]) -> None:
        for frame in frames:
            os.write(self._descriptor, frame)

    def unread(self) -> Iterator[bytes]:
        while True:
            try:
                yield os.read(self._descriptor, _MAX_FRAME)
            except BlockingIOError:
                return

    def received(self) -> list[Frame]:
        """The marked frames that have arrived since the last call."""
        return [parse_frame(data, []) for data in self.unread() if MARK in data]

    def texts(self) -> list[str]:
        return [frame["text"] for frame in self.received()]


class Sniffer:
    """Sees what a device sends, as `tcpdump -Q out` does."""

    def __init__(self, name: str) -> None:
        self._socket = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
        self._socket.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 16 << 20)
        self._socket.bind((name, ETH_P_ALL))

    def sent(self) -> list[Frame]:
        frames: list[Frame] = []
        while True:
            try:
                data, address = self._socket.recvfrom(_MAX_FRAME, socket.MSG_DONTWAIT)
            except BlockingIOError:
                return frames
            if MARK in data and address[2] == socket.PACKET_OUTGOING:
                frames.append(parse_frame(data, []))
