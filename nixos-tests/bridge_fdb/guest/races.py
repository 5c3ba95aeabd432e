"""Learning and roaming on both CPUs, against all that removes or reads entries."""

import itertools
import os
import random
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import TypedDict

from netproof.guest import tracing
from netproof.guest.bystander import beside
from netproof.guest.system import ip, pin

from . import fdb, frames
from .rig import BRIDGE, NEVER, Port, Rig, configure, learnt, rig

VLANS = range(1, 9)
ROAMERS = 200


class Overlap(TypedDict):
    old_entries_left: int
    learnt_between_deletions: int


class Race(TypedDict):
    roams: int
    deletions: int
    counted: int
    dumped: int
    repeated: int
    left_after_flush: int


def _keep_sending(
    cpu: int, ports: list[Port], batches: Iterator[list[bytes]], parent: Connection
) -> float:
    """Return the longest time that a batch took."""
    pin(cpu)
    longest = 0.0
    parent.send(None)
    for port, batch in zip(itertools.cycle(ports), batches):
        if parent.poll():
            break
        started = time.monotonic()
        # A tap that is down refuses frames.
        with suppress(OSError):
            port.send(batch)
        longest = max(longest, time.monotonic() - started)
    return longest


def _learner(port: Port, first: int) -> Callable[[Connection], float]:
    fresh = ([frames.announcement(number)] for number in itertools.count(first))
    return partial(_keep_sending, 1, [port], fresh)


def flush_beside_learning(entries: int) -> Overlap:
    """The learner does not stop until the flush of its port has returned."""
    with rig() as made:
        (port,) = made.add_ports(1)
        port.learn(range(entries))
        listener = fdb.listen()
        # A guest's spinlocks are unfair, and vCPUs that share a core hardly ever switch within
        # a few instructions. Unwinding the stack before each hold widens the gap between two.
        slow_locking = tracing.count_calls(
            "_raw_spin_lock_bh", condition=tracing.own_calls(), keys="common_stacktrace"
        )
        with slow_locking, beside(_learner(port, entries)):
            pin(0)
            made.bridges.flush(port.ifindex)
        deleted = [each.deleted for each in fdb.heard(listener)]
        listener.close()
        during = deleted[deleted.index(True) : len(deleted) - deleted[::-1].index(True)]
        numbers = (frames.number_of(each.mac) for each in made.bridges.entries())
        return Overlap(
            old_entries_left=sum(number is not None and number < entries for number in numbers),
            learnt_between_deletions=during.count(False),
        )


def _send_once(port: Port, batch: list[bytes], parent: Connection) -> None:
    pin(1)
    parent.send(None)
    port.send(batch)


def lost_in_failovers(hosts: int, rounds: int) -> int:
    """Each host sends one frame on a new port, oldest first, while the old port is flushed."""
    batch, lost = [frames.announcement(number) for number in range(hosts)], 0
    with rig() as made:
        old, new = made.add_ports(2)
        pin(0)
        for _ in range(rounds):
            old.send(batch)
            with beside(partial(_send_once, new, batch)):
                made.bridges.flush(old.ifindex)
            lost += hosts - learnt()
            made.bridges.flush(new.ifindex)
    return lost


def longest_wait_to_learn(entries: int) -> float:
    """One CPU flushes a port, while the other learns on a second port."""
    with rig() as made:
        busy, other = made.add_ports(2)
        busy.learn(range(entries))
        with beside(_learner(other, entries)) as longest:
            pin(0)
            made.bridges.flush(busy.ifindex)
        return longest[0]


def _disturb(made: Rig, dice: random.Random) -> None:
    bridges, port = made.bridges, dice.choice(made.ports)
    match dice.randrange(7):
        case 0:
            ip([f"link set {port.name} nomaster", f"link set {port.name} master {BRIDGE}"])
        case 1:
            made.set_up(port, up=False)
            made.set_up(port, up=True)
        case 2:
            bridges.set_vlans(port.ifindex, VLANS[1:], present=False)
        case 3:
            bridges.flush(port.ifindex)
        case 4:
            bridges.flush_matching(port.ifindex, dice.choice(VLANS), static=False)
        case 5:
            bridges.add(port.ifindex, frames.address(dice.randrange(ROAMERS)), "external", 1)
        case _:
            deque(bridges.buffers(), maxlen=0)
    bridges.set_vlans(port.ifindex, VLANS, present=True)


def race(seed: int, rounds: int) -> Race:
    dice = random.Random(seed)

    def roamer(cpu: int) -> Callable[[Connection], float]:
        everyone = [frames.announcement(n, VLANS[n % len(VLANS)]) for n in range(ROAMERS)]
        batches = (dice.sample(everyone, 20) for _ in itertools.count())
        return partial(_keep_sending, cpu, made.ports[cpu:] + made.ports[:cpu], batches)

    # Entries expire about as often as they roam.
    with (
        rig(ageing_seconds=0.05, vlans=True) as made,
        tracing.count_events("bridge/br_fdb_update") as updates,
        tracing.count_calls("fdb_create", "entry_flags=$arg5", "entry_flags == 0") as new_entries,
        tracing.count_events("bridge/fdb_delete") as deletions,
    ):
        for port in made.add_ports(3):
            made.bridges.set_vlans(port.ifindex, VLANS, present=True)
        with beside(roamer(0)), beside(roamer(1)):
            os.nice(-5)
            for _ in range(rounds):
                _disturb(made, dice)
                time.sleep(0.01)
            configure(f"ageing_time {NEVER * 100}")
        table = made.bridges.entries()
        counted = learnt()
        for port in made.ports:
            ip([f"link set {port.name} nomaster"])
        return Race(
            # An update is a roam or a newly learnt entry, which alone has no flags.
            roams=updates.hits - new_entries.hits,
            deletions=deletions.hits,
            counted=counted,
            dumped=sum(each.kind == "dynamic" for each in table),
            repeated=max(Counter((each.mac, each.vid) for each in table).values()) - 1,
            left_after_flush=sum(each.kind != "local" for each in made.bridges.entries())
            + learnt(),
        )
