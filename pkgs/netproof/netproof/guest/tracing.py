"""Counts what the kernel does. A probe that cannot attach raises OSError."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from netproof.guest.system import read, run, write

TRACEFS = "/sys/kernel/tracing"


class Counter:
    def __init__(self, histogram: str) -> None:
        self._histogram = histogram

    @property
    def hits(self) -> int:
        totals = re.search(r"Hits: (\d+)", read(self._histogram))
        if totals is None:
            raise OSError(f"{self._histogram} is not counting")
        return int(totals[1])


def symbol_address(name: str) -> int:
    symbol = re.search(rf"^(\w+) \w {name}$", read("/proc/kallsyms"), re.MULTILINE)
    if symbol is None:
        raise OSError(f"the kernel has no symbol {name}")
    return int(symbol[1], 16)


def _mount_tracefs() -> None:
    if not os.path.ismount(TRACEFS):
        run("mount", "-t", "tracefs", "tracefs", TRACEFS)


@contextmanager
def count_events(event: str, condition: str = "") -> Iterator[Counter]:
    """Count a tracepoint, given as "group/name", where it meets the condition."""
    _mount_tracefs()
    trigger = "hist:keys=common_type" + (f" if {condition}" if condition else "")
    folder = f"{TRACEFS}/events/{event}"
    write(f"{folder}/trigger", trigger)
    try:
        yield Counter(f"{folder}/hist")
    finally:
        write(f"{folder}/trigger", f"!{trigger}")


@contextmanager
def count_calls(function: str, fields: str = "", condition: str = "") -> Iterator[Counter]:
    """Count a function's calls. `fields`, such as "delay=$arg4", serve the condition."""
    _mount_tracefs()
    event = f"netproof/{function}"
    with ExitStack() as stack:
        write(f"{TRACEFS}/kprobe_events", f"p:{event} {function} {fields}")
        stack.callback(write, f"{TRACEFS}/kprobe_events", f"-:{event}")
        yield stack.enter_context(count_events(event, condition))
