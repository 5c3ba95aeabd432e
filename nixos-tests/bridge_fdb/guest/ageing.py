"""When entries expire, and what that costs. Meant for the instruction clock."""

import select
import time
from typing import TypedDict

from netproof.guest import tracing
from netproof.guest.waiting import PATIENCE_SECONDS, OverdueError

from . import fdb, frames
from .rig import Port, configure, learnt, rig

AGEING_PASS = "br_fdb_cleanup"
DEFAULT_AGEING_SECONDS = 300
# Stock can start a pass this often, with HZ=250.
STEP_SECONDS = 0.012
_PASS_PROBES = (AGEING_PASS, tracing.Probe(AGEING_PASS, on_return=True))


class Expiry(TypedDict):
    # From an address's last frame until its deletion was heard.
    lifetimes: list[float]
    # From its creation until a watched entry was reported as silent.
    silence_reported: float
    kinds_left: list[str]


def expiry(entries: int, spread_seconds: float, ageing_seconds: float) -> Expiry:
    """Learn at a steady rate, beside an entry of each kind, and wait until all learnt ones go."""
    with rig(ageing_seconds) as made:
        (port,) = made.add_ports(1)
        for number, kind in enumerate(fdb.KINDS, entries):
            made.bridges.add(port.ifindex, frames.address(number), kind)
        last_seen, watched = {}, frames.address(2 * entries)
        for step in range(entries):
            last_seen[frames.address(step)] = time.monotonic()
            port.learn([step])
            if step == entries // 2:
                watched_since = time.monotonic()
                made.bridges.add(port.ifindex, watched, "static", watch=True)
            time.sleep(spread_seconds / entries)
        # A frame starts an entry's time again.
        last_seen[frames.address(0)] = time.monotonic()
        port.learn([0])

        listener, lifetimes, silence = fdb.listen(), [], 0.0
        patience = ageing_seconds + PATIENCE_SECONDS
        while last_seen:
            if not select.select([listener], [], [], patience)[0]:
                raise OverdueError("no address left", len(last_seen), patience)
            now = time.monotonic()
            for entry in fdb.heard(listener):
                if entry.mac == watched:
                    silence = now - watched_since
                elif entry.deleted and entry.mac in last_seen:
                    lifetimes.append(now - last_seen.pop(entry.mac))
        left = [each for each in made.bridges.entries() if frames.number_of(each.mac) is not None]
        kinds = sorted({each.kind for each in left if each.mac != watched})
        return Expiry(lifetimes=lifetimes, silence_reported=silence, kinds_left=kinds)


def _learn_steadily(port: Port, first: int, per_second: float, seconds: float) -> int:
    started, number = time.monotonic(), first
    while (elapsed := time.monotonic() - started) < seconds:
        due = first + int(elapsed * per_second)
        port.learn(range(number, due))
        number = due
        time.sleep(max(STEP_SECONDS, (number + 1 - first) / per_second - elapsed))
    return number


def costs_per_second(entries: int, seconds: float, samples: int) -> list[float]:
    """Return the time in ageing passes, while addresses come as fast as they expire."""
    rate, spent = entries / DEFAULT_AGEING_SECONDS, []
    with rig(DEFAULT_AGEING_SECONDS) as made:
        (port,) = made.add_ports(1)
        number = _learn_steadily(port, 0, rate, DEFAULT_AGEING_SECONDS)
        # Starts a pass now. The timer for the first one may be many seconds late.
        configure(f"ageing_time {DEFAULT_AGEING_SECONDS * 100}")
        number = _learn_steadily(port, number, rate, 2)
        for _ in range(samples):
            with tracing.record_calls(*_PASS_PROBES) as calls:
                number = _learn_steadily(port, number, rate, seconds)
            spent.append(tracing.time_inside(calls) / seconds)
        # Each pause between the phases above costs an entry or two, whatever the size.
        if abs(learnt() - entries) > 2 * (2 + samples) + entries / 20:
            raise RuntimeError(f"the table holds {learnt()} entries, not about {entries}")
    return spent


def cost_beside(idle: int) -> float:
    """Return the time in ageing passes while 200 entries expire, and `idle` others do not."""
    with rig() as made:
        (port,) = made.add_ports(1)
        started = time.monotonic()
        expiring = _learn_steadily(port, 0, per_second=100, seconds=2)
        time.sleep(5)
        port.learn(range(expiring, expiring + idle))
        # The table grows in the background.
        time.sleep(1)
        with tracing.record_calls(*_PASS_PROBES) as calls:
            configure(f"ageing_time {(time.monotonic() - started + 0.5) * 100:.0f}")
            time.sleep(3)
        if learnt() != idle:
            raise RuntimeError(f"{learnt()} entries are left, not the {idle} idle ones")
    return tracing.time_inside(calls)
