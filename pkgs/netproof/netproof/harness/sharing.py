"""Keeps runs that start together from asking more of a machine than it has.

`nix flake check` starts as many checks as Nix has jobs. Their sandboxes share nothing but the
store's files, so a lock on one of those stands for an equal share of the machine.
"""

import fcntl
import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

# The rest is for QEMU itself, the drivers and the machine's other work.
GUESTS_PART_OF_MEMORY = 0.7
_POLL_SECONDS = 0.5
# Hydra ends a build that stays silent.
_REMINDER_SECONDS = 600


def shares_needed(shares: int, memory_mib: int, host_memory_mib: int, host_cores: int) -> int:
    """A run gets its memory and a core, or the whole machine if that is less."""
    for_memory = math.ceil(shares * memory_mib / (host_memory_mib * GUESTS_PART_OF_MEMORY))
    return min(shares, max(for_memory, shares // host_cores, 1))


@contextmanager
def room_for(memory_mib: int, locks: Sequence[str], log: Callable[[str], None]) -> Iterator[None]:
    host_memory_mib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20
    with ExitStack() as stack:
        gate, *free = (stack.enter_context(Path(name).open("rb")) for name in locks)
        needed = shares_needed(len(free), memory_mib, host_memory_mib, len(os.sched_getaffinity(0)))
        # One run gathers at a time, or two could each hold a part and wait for ever.
        _take([gate], 1, log)
        _take(free, needed, log)
        gate.close()
        yield


def _take(files: Sequence[BinaryIO], count: int, log: Callable[[str], None]) -> None:
    taken: set[BinaryIO] = set()
    # Two runs can meet at the gate for a moment.
    reminder = time.monotonic() + _POLL_SECONDS
    while True:
        for file in files:
            if _try_lock(file):
                taken.add(file)
            if len(taken) == count:
                return
        if time.monotonic() >= reminder:
            log("waiting for other checks to make room on this machine")
            reminder += _REMINDER_SECONDS
        time.sleep(_POLL_SECONDS)


def _try_lock(file: BinaryIO) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
