"""Other processes that go about their business during a burst."""

import errno
import multiprocessing
import select
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection

from netproof.guest.rtnetlink import MAX_MESSAGE, RTMGRP_LINK, Links

# A rest between requests leaves the CPUs to the burst.
_REST_SECONDS = 0.002


@contextmanager
def beside(bystander: Callable[[Connection], None]) -> Iterator[list[float]]:
    """Run a bystander in another process. The list then holds its result.

    It sends once when it is ready, and its result when it is sent anything.
    """
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(
        target=bystander, args=(theirs,), daemon=True
    )
    process.start()
    ours.recv()
    result: list[float] = []
    yield result
    ours.send(None)
    result.append(ours.recv())
    process.join()


def keep_taking_rtnl(ifindex: int, parent: Connection) -> None:
    """Its result is the longest time that a request took."""
    links = Links()
    longest = 0.0
    parent.send(None)
    while not parent.poll(_REST_SECONDS):
        started = time.monotonic()
        # Each change is announced, which places the turn among the burst's events.
        links.set_alias(ifindex, str(started))
        longest = max(longest, time.monotonic() - started)
    parent.send(longest)


def count_link_messages(parent: Connection) -> None:
    """Listen with the default buffer. Its result is how many messages came through."""
    listener = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE)
    listener.bind((0, RTMGRP_LINK))
    heard = 0
    parent.send(None)
    while listener.fileno() in select.select([listener.fileno(), parent.fileno()], [], [])[0]:
        try:
            listener.recv(MAX_MESSAGE)
            heard += 1
        except OSError as error:
            if error.errno != errno.ENOBUFS:
                raise
    parent.send(heard)
