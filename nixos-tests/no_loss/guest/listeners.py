"""Netlink listeners with the habits of real programs, each in a process of its own."""

import errno
import random
import select
import socket
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from multiprocessing.connection import Connection
from typing import NamedTuple, TypedDict

from netproof.guest.bystander import beside
from netproof.linux.netlink import MAX_MESSAGE, SO_RCVBUFFORCE, split_messages

from .stage import QUIET_SECONDS

ALL = sys.maxsize
FOR_EVER = 1e6
SOL_NETLINK, _NETLINK_ADD_MEMBERSHIP = 270, 1
_SO_MEMINFO = 55


class Habit(NamedTuple):
    groups: int
    # It reads up to `batch` messages, and then rests for between half of `rest` and all of it.
    batch: int = ALL
    rest: float = 0
    first_rest: float = 0
    # In bytes, where the default is not enough even on the stock kernel.
    buffer: int = 0
    protocol: int = socket.NETLINK_ROUTE


class Heard(NamedTuple):
    messages: list[bytes]
    overruns: int


class Tally(TypedDict):
    missed: int
    overruns: int


def subscribe(habit: Habit) -> socket.socket:
    listener = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, habit.protocol)
    if habit.buffer:
        # The kernel doubles it.
        listener.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, habit.buffer // 2)
    listener.bind((0, 0))
    # bind() takes only the first 32 groups.
    for bit in range(habit.groups.bit_length()):
        if habit.groups >> bit & 1:
            listener.setsockopt(SOL_NETLINK, _NETLINK_ADD_MEMBERSHIP, bit + 1)
    return listener


def bytes_queued(receiver: socket.socket) -> int:
    """What the kernel charges to the socket's buffer."""
    return receiver.getsockopt(socket.SOL_SOCKET, _SO_MEMINFO)


def _listen(habit: Habit, seed: int, parent: Connection) -> Heard:
    listener, chance = subscribe(habit), random.Random(seed)
    messages: list[bytes] = []
    overruns = 0

    def read(count: int) -> None:
        nonlocal overruns
        for _ in range(count):
            try:
                messages.append(listener.recv(MAX_MESSAGE, socket.MSG_DONTWAIT))
            except BlockingIOError:
                return
            except OSError as error:
                if error.errno != errno.ENOBUFS:
                    raise
                overruns += 1

    parent.send(None)
    stop, rest = parent.fileno(), habit.first_rest
    while not select.select([stop], [], [], rest)[0]:
        select.select([stop, listener.fileno()], [], [])
        read(habit.batch)
        rest = habit.rest * chance.uniform(0.5, 1)
    read(ALL)
    return Heard(messages, overruns)


@contextmanager
def audience(habits: Mapping[str, Habit], seed: int) -> Iterator[dict[str, Heard]]:
    """Afterwards, the dictionary holds what each heard, with what was still in its buffer."""
    heard: dict[str, Heard] = {}
    with ExitStack() as stack:
        results = {
            name: stack.enter_context(beside(partial(_listen, habit, seed + number)))
            for number, (name, habit) in enumerate(habits.items())
        }
        yield heard
    heard.update((name, result) for name, (result,) in results.items())


def overhear(habit: Habit, action: Callable[[], object]) -> Heard:
    time.sleep(QUIET_SECONDS)
    with audience({"slow": habit}, seed=0) as heard:
        action()
        time.sleep(QUIET_SECONDS)
    return heard["slow"]


def hear(habit: Habit, kind: int, wanted: int, action: Callable[[], object]) -> Tally:
    """Tally the route messages of one kind that the action causes."""
    messages, overruns = overhear(habit, action)
    count = sum(each == kind for data in messages for each, _ in split_messages(data))
    return Tally(missed=wanted - count, overruns=overruns)
