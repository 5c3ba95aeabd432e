"""Another process that goes about its business while the kernel is busy."""

import multiprocessing
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection

from netproof.linux.rtnetlink import Links

# A rest between requests leaves the CPUs to the work under test.
REST_SECONDS = 0.002


@contextmanager
def beside[R](bystander: Callable[[Connection], R]) -> Iterator[list[R]]:
    """Run a bystander in another process. The list then holds its result.

    It sends once when it is ready, and returns when it is sent anything.
    """
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(
        target=lambda: theirs.send(bystander(theirs)), daemon=True
    )
    process.start()
    # Otherwise a bystander's death would leave us waiting.
    theirs.close()
    ours.recv()
    result: list[R] = []
    yield result
    ours.send(None)
    result.append(ours.recv())
    process.join()


def keep_taking_rtnl(ifindex: int, parent: Connection) -> float:
    """Return the longest time that a request took."""
    links = Links()
    longest = 0.0
    parent.send(None)
    while not parent.poll(REST_SECONDS):
        started = time.monotonic()
        # Each change is announced, which places the turn among other events.
        links.set_alias(ifindex, str(started))
        longest = max(longest, time.monotonic() - started)
    return longest
