"""A producer that sends in bursts, and a consumer that asks again for what it lost.

Requests and the end of each burst travel over TCP. The consumer reads only after a burst,
as one does that is busy with the sample before, so that the losses can be counted exactly.
"""

import ipaddress
import itertools
import json
import socket
import struct
import time
from typing import NamedTuple, TypedDict

from netproof.guest.system import detach
from netproof.guest.waiting import Deadline, receiving

CONTROL_PORT = 7400
SO_MEMINFO = 55
# As a reliable protocol waits for a heartbeat, or for stragglers, before it asks again.
REPAIR_DELAY_SECONDS = 0.01
# The hub between nodes holds few frames, so a burst crosses it in parts of this size.
WIRE_BYTES = 32_000


class Burst(NamedTuple):
    size: int
    datagrams: int


BURSTS = {"64 KB": Burst(64_000, 16), "1 KB": Burst(1000, 400)}


class Outcome(TypedDict):
    sent: int
    received: int
    socket_drops: int
    rounds: int
    seconds: float


def start_producer() -> None:
    """Serve consumers from a process that outlives this call."""
    listener = listen()
    if detach():
        produce(listener)


def listen() -> socket.socket:
    return socket.create_server(("", CONTROL_PORT))


def produce(listener: socket.socket) -> None:
    sender = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    while True:
        connection, (host, _) = listener.accept()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with connection, connection.makefile() as requests:
            for request in requests:
                port, size, numbers = json.loads(request)
                for number in numbers:
                    sender.sendto(number.to_bytes(4).ljust(size, b"\0"), (host, port))
                connection.send(b".")


def receiver(so_rcvbuf: int | None = None, host: str = "0.0.0.0") -> socket.socket:
    opened = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
    if so_rcvbuf:
        opened.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, so_rcvbuf)
    opened.bind((host, 0))
    opened.setblocking(False)
    return opened


def drops_of(opened: socket.socket) -> int:
    return int(struct.unpack("=9I", opened.getsockopt(socket.SOL_SOCKET, SO_MEMINFO, 36))[8])


def drain(opened: socket.socket) -> list[bytes]:
    datagrams = []
    try:
        while True:
            datagrams.append(opened.recv(65536))
    except BlockingIOError:
        return datagrams


def consume(opened: socket.socket, producer: str, burst: Burst) -> Outcome:
    missing, sent, received, rounds = set(range(burst.datagrams)), 0, 0, 0
    is_local = ipaddress.ip_address(producer).is_loopback
    at_once = burst.datagrams if is_local else max(1, WIRE_BYTES // burst.size)
    deadline = Deadline(f"all {burst.datagrams} datagrams")
    with (
        socket.create_connection((producer, CONTROL_PORT)) as control,
        receiving("the end of a burst", control),
    ):
        started = time.monotonic()
        while missing:
            if rounds:
                deadline.check(burst.datagrams - len(missing))
                time.sleep(REPAIR_DELAY_SECONDS)
            for numbers in itertools.batched(sorted(missing), at_once, strict=False):
                request = [opened.getsockname()[1], burst.size, numbers]
                control.sendall(json.dumps(request).encode() + b"\n")
                control.recv(1)
            arrived = drain(opened)
            sent, received, rounds = sent + len(missing), received + len(arrived), rounds + 1
            missing -= {int.from_bytes(datagram[:4]) for datagram in arrived}
        seconds = time.monotonic() - started
    return Outcome(
        sent=sent, received=received, socket_drops=drops_of(opened), rounds=rounds, seconds=seconds
    )
