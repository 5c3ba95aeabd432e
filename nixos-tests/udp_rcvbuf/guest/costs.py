"""What the receive path costs, and what a slow or flooded reader gets."""

import random
import socket
import time
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection

from netproof.guest.bystander import beside
from netproof.guest.system import pin
from netproof.guest.waiting import receiving

from . import accounts, places, transfer

_BATCH = 50


def _pair() -> tuple[socket.socket, socket.socket]:
    places.nest()
    opened = transfer.receiver(host=places.LOOPBACK)
    sender = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    sender.connect(opened.getsockname())
    return sender, opened


def per_packet() -> dict[str, float]:
    """Return the time for each datagram, with tracing off. Meant for the instruction clock."""
    sender, opened = _pair()
    pin(0)

    def least(*, reading: bool) -> float:
        tries = []
        for _ in range(100):
            started = time.monotonic()
            for _ in range(_BATCH):
                sender.send(b"datagram")
            for _ in range(_BATCH if reading else 0):
                opened.recv(64)
            tries.append((time.monotonic() - started) / _BATCH)
        return min(tries)

    delivered = least(reading=True)
    accounts.fill(opened, 8, 1000)
    return {"sent and read": delivered, "sent and dropped": least(reading=False)}


def slow_readers_losses(seed: int, bursts: int) -> int:
    """The reader takes one datagram every 5 ms. Bursts bring nine tenths of that, on average."""
    sender, opened = _pair()
    dice, datagram = random.Random(seed), bytes(1000)
    for _ in range(bursts):
        for _ in range(dice.randint(20, 70)):
            sender.send(datagram)
        for _ in range(dice.randint(10, 90)):
            time.sleep(0.005)
            with suppress(BlockingIOError):
                opened.recv(1000)
    return transfer.drops_of(opened)


def _flood(sender: socket.socket, parent: Connection) -> None:
    pin(1)
    parent.send(None)
    while not parent.poll():
        for _ in range(1000):
            sender.send(b"datagram")


def flooded_readers_rates(samples: int) -> list[float]:
    """The reader works on each datagram for long enough that its queue stays full."""
    sender, opened = _pair()
    opened.setblocking(True)
    rates = []
    with beside(partial(_flood, sender)), receiving("a flood", opened):
        pin(0)
        for _ in range(samples + 1):
            started, read = time.monotonic(), 0
            while (elapsed := time.monotonic() - started) < 1:
                for _ in range(_BATCH):
                    sum(opened.recv(64) * 200)
                read += _BATCH
            rates.append(read / elapsed)
    if not transfer.drops_of(opened):
        raise RuntimeError("the reader kept up, so this was no flood")
    return rates[1:]
