"""Netlink's framing, and a socket that sends requests and waits for their answers."""

import os
import socket
import struct
from collections.abc import Iterable, Iterator

NLMSG_ERROR, NLMSG_DONE = 2, 3
NLM_F_REQUEST, NLM_F_ACK, NLM_F_DUMP, NLM_F_CREATE = 0x1, 0x4, 0x300, 0x400
NLA_F_NESTED, NLA_TYPE_MASK = 0x8000, 0x3FFF
SO_RCVBUFFORCE = 33

HEADER = struct.Struct("=IHHII")
ATTRIBUTE_HEADER = struct.Struct("=HH")

# Holds any burst unread: a lost message would spoil a count, and raises ENOBUFS.
LISTENER_BUFFER = 256 << 20
MAX_MESSAGE = 1 << 15


def message(kind: int, body: bytes, flags: int = 0) -> bytes:
    return HEADER.pack(HEADER.size + len(body), kind, NLM_F_REQUEST | flags, 0, 0) + body


def batch(kind: int, bodies: Iterable[bytes], flags: int = 0) -> bytes:
    """Return a message for each body, of which only the last asks to be acknowledged."""
    *others, last = bodies
    unanswered = b"".join(message(kind, body, flags) for body in others)
    return unanswered + message(kind, last, flags | NLM_F_ACK)


def split_messages(data: bytes) -> Iterator[tuple[int, int]]:
    """Yield the type and the payload's offset of each message in a datagram."""
    offset = 0
    while offset < len(data):
        length, kind, *_ = HEADER.unpack_from(data, offset)
        if length < HEADER.size or offset + length > len(data):
            raise ValueError(f"netlink message of {length} bytes at {offset} of {len(data)}")
        yield kind, offset + HEADER.size
        offset += (length + 3) & ~3


def payload(data: bytes, offset: int) -> bytes:
    """Return the payload at an offset that split_messages gave."""
    start = offset - HEADER.size
    return data[offset : start + HEADER.unpack_from(data, start)[0]]


def attribute(kind: int, value: bytes) -> bytes:
    return ATTRIBUTE_HEADER.pack(4 + len(value), kind) + value + bytes(-len(value) % 4)


def nested(kind: int, *attributes: bytes) -> bytes:
    return attribute(kind | NLA_F_NESTED, b"".join(attributes))


def text(kind: int, value: str) -> bytes:
    return attribute(kind, value.encode() + b"\0")


def parse_attributes(data: bytes) -> dict[int, bytes]:
    found = {}
    offset = 0
    while offset < len(data):
        length, kind = ATTRIBUTE_HEADER.unpack_from(data, offset)
        if length < ATTRIBUTE_HEADER.size or offset + length > len(data):
            raise ValueError(f"netlink attribute of {length} bytes at {offset} of {len(data)}")
        found[kind & NLA_TYPE_MASK] = data[offset + ATTRIBUTE_HEADER.size : offset + length]
        offset += (length + 3) & ~3
    return found


def subscribe(protocol: int, groups: int) -> socket.socket:
    listener = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, protocol)
    listener.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, LISTENER_BUFFER)
    listener.bind((0, groups))
    return listener


def unread(listener: socket.socket) -> Iterator[bytes]:
    """Yield the datagrams that have arrived."""
    while True:
        try:
            yield listener.recv(MAX_MESSAGE, socket.MSG_DONTWAIT)
        except BlockingIOError:
            return


class Connection:
    """Acts on the namespace that it was created in, and keeps it alive until closed."""

    def __init__(self, protocol: int = socket.NETLINK_ROUTE) -> None:
        self._socket = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, protocol)

    def close(self) -> None:
        self._socket.close()

    def request(self, what: str, kind: int, body: bytes, flags: int = 0) -> None:
        self.send(what, message(kind, body, flags | NLM_F_ACK))

    def send(self, what: str, messages: bytes) -> None:
        """Send messages, the last of which asks to be acknowledged. `what` names a failure."""
        self._socket.send(messages)
        while True:
            reply = self._socket.recv(MAX_MESSAGE)
            for kind, offset in split_messages(reply):
                if kind == NLMSG_ERROR:
                    _raise_for_status(what, reply, offset)
                    return

    def dump_buffers(self, what: str, kind: int, body: bytes) -> Iterator[bytes]:
        """Yield a dump's datagrams. The kernel fills each when the one before is read."""
        self._socket.send(message(kind, body, NLM_F_DUMP))
        while True:
            reply = self._socket.recv(MAX_MESSAGE)
            # Splitting every datagram would cost more than the kernel's work on it.
            *_, (last, offset) = split_messages(reply) if _may_end_dump(reply) else [(0, 0)]
            if last not in (NLMSG_ERROR, NLMSG_DONE):
                yield reply
                continue
            _raise_for_status(what, reply, offset)
            yield reply[: offset - HEADER.size]
            return


def _may_end_dump(reply: bytes) -> bool:
    done = len(reply) - HEADER.size - 4
    return HEADER.unpack_from(reply)[1] == NLMSG_ERROR or (
        HEADER.unpack_from(reply, done)[:2] == (HEADER.size + 4, NLMSG_DONE)
    )


def _raise_for_status(what: str, reply: bytes, offset: int) -> None:
    (status,) = struct.unpack_from("=i", reply, offset)
    if status < 0:
        raise OSError(-status, f"{what}: {os.strerror(-status)}")
