"""The namespace that a workload runs in, and its waits."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from netproof.linux.files import read, write

# Longer than linkwatch's period, so that its next pass is not held back.
QUIET_SECONDS = 1.5
_DEADLINE_SECONDS = 300
_POLL_SECONDS = 0.1


def isolate(*, ipv6: bool = False) -> None:
    """Enter a fresh namespace. It ends with this call, and takes its devices along."""
    os.unshare(os.CLONE_NEWNET)
    write("/proc/sys/net/ipv6/conf/default/disable_ipv6", f"{not ipv6:d}")
    _cache_own_code()


def _cache_own_code() -> None:
    """A page fault that waits for 9p would make the instruction clock leap in mid-trial."""
    mappings = (line.split() for line in read("/proc/self/maps").splitlines())
    with open(os.devnull, "wb") as nowhere:
        for path in {fields[-1] for fields in mappings if "x" in fields[1]}:
            if os.path.isfile(path):
                with open(path, "rb") as file:
                    os.sendfile(nowhere.fileno(), file.fileno(), 0, os.path.getsize(path))


def wait_until(condition: Callable[[], object], seconds: float = _DEADLINE_SECONDS) -> None:
    """Return at the deadline too: the check then shows what is missing."""
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)


@contextmanager
def setting(path: str, value: int) -> Iterator[None]:
    """For a setting of the whole kernel, which would outlive the namespace."""
    before = read(path)
    write(path, str(value))
    try:
        yield
    finally:
        write(path, before)
