"""Waits that give up before the harness does, and say why. They work on the host too."""

import os
import socket
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from netproof.guest.system import ONLY_ON_DEBUG_KERNEL

# A third of a step's limit, which is four times as long on the debug kernel.
PATIENCE_SECONDS = 300 * (4 if os.path.exists(ONLY_ON_DEBUG_KERNEL) else 1)
# The instruction clock leaps while a guest waits for the host, so a turn counts as this at most.
LONGEST_TURN_SECONDS = 10


class OverdueError(AssertionError):
    def __init__(self, wanted: str, seen: object, seconds: float) -> None:
        super().__init__(f"wanted {wanted} within {seconds:g} s, but saw {seen!r}")


class Deadline:
    """For a loop of any shape: call `check` in each turn that has not got what it wants."""

    def __init__(self, wanted: str, seconds: float = PATIENCE_SECONDS) -> None:
        self._wanted = wanted
        self._seconds = seconds
        self._spent = 0.0
        self._last_turn = time.monotonic()

    def check(self, seen: object) -> None:
        now = time.monotonic()
        self._spent += min(now - self._last_turn, LONGEST_TURN_SECONDS)
        self._last_turn = now
        if self._spent > self._seconds:
            raise OverdueError(self._wanted, seen, self._seconds)


def wait_for[Seen](
    wanted: str,
    look: Callable[[], Seen],
    holds: Callable[[Seen], object],
    *,
    pause: float = 0.1,
    seconds: float = PATIENCE_SECONDS,
) -> Seen:
    """Look until what is seen holds, and return that."""
    deadline = Deadline(wanted, seconds)
    while not holds(seen := look()):
        deadline.check(seen)
        time.sleep(pause)
    return seen


@contextmanager
def receiving(
    wanted: str, receiver: socket.socket, seconds: int = PATIENCE_SECONDS
) -> Iterator[None]:
    """Limit each receive on a blocking socket. Unlike settimeout(), it adds no poll to them."""
    receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", seconds, 0))
    try:
        yield
    except BlockingIOError as error:
        raise OverdueError(wanted, "silence", seconds) from error
