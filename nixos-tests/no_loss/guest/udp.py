"""A UDP reader with a random pattern, and a sender that fills all the room that stock has."""

import random
import socket
import time
from typing import TypedDict

from netproof.guest.system import ip, pin
from netproof.linux.netlink import unread

from .listeners import bytes_queued
from .stage import isolate

# Longer than a jiffy.
_PAUSE_SECONDS = 0.012


class Transfer(TypedDict):
    sent: int
    lost: int
    in_order: bool
    # How often the buffer was as full as stock allows.
    fills: int


class _StockBuffer:
    """Stock's accounts, in datagrams. It gives room back late, as udp_rmem_release() does."""

    def __init__(self, capacity: int, threshold: float) -> None:
        self._capacity, self._threshold = capacity, threshold
        self.unread = self.batch = self._owed = 0

    @property
    def room(self) -> int:
        return self._capacity - self.unread - self._owed

    def read(self) -> None:
        self.batch = (self.batch or self.unread) - 1
        self.unread -= 1
        self._owed += 1
        if not self.batch or self._owed >= self._threshold:
            self._owed, self.batch = 0, self.unread


def _pair() -> tuple[socket.socket, socket.socket]:
    reader, sender = (socket.socket(socket.AF_INET, socket.SOCK_DGRAM) for _ in range(2))
    reader.bind(("127.0.0.1", 0))
    sender.connect(reader.getsockname())
    return reader, sender


def _measure(size: int) -> _StockBuffer:
    reader, sender = _pair()
    with reader, sender:
        sender.send(bytes(size))
        fitting = reader.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) / bytes_queued(reader)
        for _ in range(int(fitting) + 2):
            sender.send(bytes(size))
        return _StockBuffer(len(list(unread(reader))), threshold=fitting / 4)


def transfer(size: int, turns: int, seed: int) -> Transfer:
    isolate()
    ip(["link set lo up"])
    # On one CPU, loopback delivers in order.
    pin(0)
    chance, stock = random.Random(seed), _measure(size)
    reader, sender = _pair()
    sent = fills = 0
    received: list[int] = []
    for _ in range(turns):
        count = min(stock.room, chance.choice([stock.room, *chance.sample(range(1, 20), 2)]))
        for number in range(sent, sent + count):
            sender.send(number.to_bytes(4).ljust(size))
        sent += count
        stock.unread += count
        fills += not stock.room
        time.sleep(chance.choice([0, _PAUSE_SECONDS, _PAUSE_SECONDS]))
        count = chance.choice([1, stock.batch, stock.unread, chance.randint(0, stock.unread)])
        for _, data in zip(range(min(count, stock.unread)), unread(reader), strict=False):
            received.append(int.from_bytes(data[:4]))
        for _ in range(min(count, stock.unread)):
            stock.read()
    received += (int.from_bytes(data[:4]) for data in unread(reader))
    return Transfer(
        sent=sent,
        lost=sent - len(received),
        in_order=received == sorted(set(received)),
        fills=fills,
    )
