"""Tells when the kernel has finished with dead namespaces."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from netproof.guest import tracing
from netproof.guest.waiting import wait_for

from .containers import Fleet
from .host import TEARDOWN_SECONDS

# cleanup_net() ends by taking each namespace off its owner's count of UCOUNT_NET_NAMESPACES.
REAPED = tracing.Probe("dec_ucount", "kind=$arg2:u32", "kind == 4")
_POLL_SECONDS = 0.05
# Closed sockets hold their namespace for a grace period, and IPv6 reports its groups twice.
_QUIET_SECONDS = 1.5


class Reaper:
    def __init__(self, counter: tracing.Counter) -> None:
        self._counter = counter
        self._expected = 0

    @property
    def backlog(self) -> int:
        return self._expected - self._counter.hits

    def expect(self, count: int) -> None:
        """Allow for namespaces that another process has released."""
        self._expected += count

    def release(self, fleet: Fleet) -> None:
        self.expect(len(fleet))
        fleet.release()

    def wait(self) -> None:
        wait_for(
            "no namespace left to end",
            lambda: self.backlog,
            lambda backlog: backlog <= 0,
            pause=_POLL_SECONDS,
            seconds=TEARDOWN_SECONDS,
        )

    def destroy(self, fleet: Fleet) -> None:
        self.release(fleet)
        self.wait()


@contextmanager
def reaping() -> Iterator[Reaper]:
    with tracing.count_calls(REAPED.function, REAPED.fields, REAPED.condition) as counter:
        reaper = Reaper(counter)
        yield reaper
        reaper.wait()


def let_settle() -> None:
    """Let new namespaces come to rest, so that releasing them ends them all at once."""
    time.sleep(_QUIET_SECONDS)
