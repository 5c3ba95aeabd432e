"""Observes the four changes of 2017 that made the bridge kind to CPU caches."""

import ctypes
import os
import re
import struct
from typing import TypedDict

from netproof.guest import layout, tracing
from netproof.guest.waiting import wait_for
from netproof.linux.files import read

from . import frames
from .rig import learnt, rig

_TRACE_FLAG_SOFTIRQ = 0x10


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
        wait_for("no learnt entry", learnt, lambda count: count == 0, pause=0.5)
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


def _jiffies() -> int:
    """Not from a coarse clock, which can stand still for a tick after a wake from idle."""
    now = re.search(r"^jiffies: (\d+)", read("/proc/timer_list"), re.MULTILINE)
    if now is None:
        raise OSError("/proc/timer_list has no jiffies without CONFIG_TICK_ONESHOT")
    return int(now[1])


def timestamp_writes(member: str, packets: int) -> Writes:
    """Send from an address to itself, which touches both timestamps of its entry."""
    with rig() as made:
        (port,) = made.add_ports(1)
        port.learn([0])
        entry = tracing.fetch("br_fdb_find_rcu", "$retval", lambda: port.learn([0]))
        offset = layout.offset_of("net_bridge_fdb_entry", member, "bridge")
        watchpoint = _watch_writes(entry + offset)
        first = _jiffies()
        port.send([frames.announcement(0)] * packets)
        last = _jiffies()
        writes = int.from_bytes(os.read(watchpoint, 8), "little")
        os.close(watchpoint)
    return Writes(writes=writes, jiffies=last - first + 1)
