"""Finds the kernel's reports of its own faults in a console log."""

import re
from typing import NamedTuple

# Only the kernel stamps its lines, so a workload's output cannot match. The
# stamp need not start the line: the kernel can cut into that output.
_STAMP = r"\[ *\d+\.\d{6}\] "

_FAULTS = {
    "panic": r"Kernel panic - ",
    "lockdep report": (
        r"WARNING: (?:possible|inconsistent|suspicious RCU|bad unlock|held lock|lock held"
        r"|\S+-safe -> |.* still has locks held)|\[ BUG: Invalid wait context"
        r"|INFO: trying to register non-static key"
    ),
    "hung task": r"INFO: task .* blocked for more than",
    "RCU stall": r"(?:rcu: )?INFO: rcu_\w+ (?:self-)?detected (?:expedited )?stall",
    "soft lockup": r"watchdog: BUG: soft lockup",
    "leaked device": r"unregister_netdevice: waiting for \S+ to become free",
    "BUG": r"(?:watchdog: )?BUG[: ]|kernel BUG at|Oops[: ]|general protection fault|UBSAN: ",
    "WARN": r"WARNING: (?:CPU: \d+|\S+:\d+ at )|RTNL: assertion failed",
}
# These say only that something took too long, and which comes first depends on what was waiting.
STALLS = {"hung task", "RCU stall", "soft lockup"}
_KINDS = list(_FAULTS)
_FAULT = re.compile(_STAMP + "(?:" + "|".join(f"({text})" for text in _FAULTS.values()) + ")")
_INIT_STARTED = re.compile(_STAMP + r"Run \S+ as init process")
# On a busy host, QEMU 10.0 can fail one in iotlb_to_section() while the kernel sizes PCI BARs.
_QEMU_ASSERTION = re.compile(r"qemu-system-\w+: .*: Assertion .* failed")
# If the host holds a guest up while it times its TSC, its clock can run many times too fast.
_MISJUDGED_CLOCK = re.compile(_STAMP + r"tsc: PIT calibration deviates from")

CONTEXT_LINES = 3
TRACE_LINES = 250


class Fault(NamedTuple):
    kind: str
    trace: str


def find_fault(log: str, start: int = 0) -> Fault | None:
    """Return the first fault from offset `start` on, with the lines around it."""
    match = _FAULT.search(log, start)
    if match is None or match.lastindex is None:
        return None
    line = log.count("\n", 0, match.start())
    trace = log.split("\n")[max(0, line - CONTEXT_LINES) : line + TRACE_LINES]
    return Fault(_KINDS[match.lastindex - 1], "\n".join(trace))


def reached_init(log: str) -> bool:
    return _INIT_STARTED.search(log) is not None


def misjudged_its_clock(log: str) -> bool:
    return _MISJUDGED_CLOCK.search(log) is not None


def qemu_aborted(log: str) -> bool:
    return _QEMU_ASSERTION.search(log) is not None
