"""Observes the four changes of 2017 that made the bridge kind to CPU caches."""

import ctypes
import os
import struct
import time
from typing import TypedDict

from netproof.guest import layout, tracing

from . import frames
from .rig import learnt, rig

_TRACE_FLAG_SOFTIRQ = 0x10
# Linux has no name for this clock in Python. It ticks with jiffies.
_CLOCK_MONOTONIC_COARSE = 6


class Ageing(TypedDict):
    by_workers: int
    in_softirq: int


class Writes(TypedDict):
    writes: int
    jiffies: int


def cache_lines(struct_name: str) -> dict[str, int]:
    members = layout.layout_of(struct_name, "bridge").members
    return {name: member.offset // layout.CACHE_LINE for name, member in members.items()}


def entry_size() -> int:
    return layout.layout_of("net_bridge_fdb_entry", "bridge").size


def who_ages(entries: int) -> Ageing:
    context = "common_pid.execname,common_flags"
    with (
        rig(ageing_seconds=1) as made,
        tracing.count_events("bridge/fdb_delete", keys=context) as deletions,
    ):
        made.add_ports(1)[0].learn(range(entries))
        while learnt():
            time.sleep(0.5)
        seen = Ageing(by_workers=0, in_softirq=0)
        for (task, flags), hits in deletions.rows.items():
            if int(flags) & _TRACE_FLAG_SOFTIRQ:
                seen["in_softirq"] += hits
            elif task.startswith("kworker"):
                seen["by_workers"] += hits
        return seen


def _watch_writes(address: int) -> int:
    """Open a hardware watchpoint that counts this thread's writes to eight bytes."""
    perf_event_open, breakpoint_type, on_write, size = 298, 5, 2, 72
    attributes = struct.pack("=II44xIQQ", breakpoint_type, size, on_write, address, 8)
    arguments = map(ctypes.c_long, (0, -1, -1, 0))
    watchpoint: int = ctypes.CDLL(None, use_errno=True).syscall(
        perf_event_open, attributes, *arguments
    )
    if watchpoint < 0:
        raise OSError(ctypes.get_errno(), "cannot set a watchpoint")
    return watchpoint


def timestamp_writes(member: str, packets: int) -> Writes:
    """Send from an address to itself, which touches both timestamps of its entry."""
    with rig() as made:
        (port,) = made.add_ports(1)
        port.learn([0])
        entry = tracing.fetch("br_fdb_find_rcu", "$retval", lambda: port.learn([0]))
        offset = layout.offset_of("net_bridge_fdb_entry", member, "bridge")
        watchpoint = _watch_writes(entry + offset)
        started = time.clock_gettime(_CLOCK_MONOTONIC_COARSE)
        port.send([frames.announcement(0)] * packets)
        elapsed = time.clock_gettime(_CLOCK_MONOTONIC_COARSE) - started
        writes = int.from_bytes(os.read(watchpoint, 8), "little")
        os.close(watchpoint)
    # The first and the last jiffy are partly outside.
    return Writes(
        writes=writes, jiffies=round(elapsed / time.clock_getres(_CLOCK_MONOTONIC_COARSE)) + 1
    )
