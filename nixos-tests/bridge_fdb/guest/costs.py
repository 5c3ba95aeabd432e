"""What operations on a table of a given size cost. Meant for the instruction clock."""

import socket
from collections import deque
from contextlib import nullcontext
from typing import Literal, TypedDict

from netproof.guest import tracing
from netproof.guest.system import ip

from . import fdb, frames
from .rig import BRIDGE, Port, configure, learnt, rig
from .timing import let_rcu_finish, timed

VLAN_RANGE = range(2, 1002)
PACKETS = 10_000
DESTINATIONS = 9
type Whereabouts = Literal["another port", "another VLAN", "the deleted VLANs"]


class Pair(TypedDict):
    empty: float
    full: float


def port_down(entries: int) -> Pair:
    """Close a port that has ten entries, without and with another port's in the table."""
    with rig() as made:
        quiet, busy = made.add_ports(2)

        def least() -> float:
            def reopen_and_close() -> None:
                made.set_up(quiet, up=True)
                quiet.learn(range(entries, entries + 10))
                made.bridges.set_up(quiet.ifindex, up=False)

            let_rcu_finish()
            # Leaves out the waits for RCU, which would hide the bridge's work.
            return tracing.quickest_call("br_stp_disable_port", reopen_and_close)

        empty = least()
        busy.learn(range(entries))
        return Pair(empty=empty, full=least())


def vlan_range(entries: int, whereabouts: Whereabouts) -> float:
    with rig(vlans=True) as made:
        trunk, other = made.add_ports(2)
        made.bridges.set_vlans(trunk.ifindex, VLAN_RANGE, present=True)
        if whereabouts == "the deleted VLANs":
            trunk.send(frames.announcement(n, VLAN_RANGE[n % 1000]) for n in range(entries))
        else:
            (other if whereabouts == "another port" else trunk).learn(range(entries))
        let_rcu_finish()
        seconds = timed(lambda: made.bridges.set_vlans(trunk.ifindex, VLAN_RANGE, present=False))
        if learnt() != (0 if whereabouts == "the deleted VLANs" else entries):
            raise RuntimeError(f"{learnt()} of {entries} entries in {whereabouts} are left")
        return seconds


def flush_holds(entries: int) -> list[float]:
    """Return how long a port's flush held the lock that learning needs, each time."""
    with rig() as made:
        ours = f"lock == {made.hash_lock()} && {tracing.own_calls()}"
        (port,) = made.add_ports(1)
        port.learn(range(entries))
        let_rcu_finish()
        probes = (
            tracing.Probe(f"_raw_spin_{x}_bh", "lock=$arg1", ours) for x in ("lock", "unlock")
        )
        with tracing.record_calls(*probes) as calls:
            made.bridges.flush(port.ifindex)
        if learnt():
            raise RuntimeError(f"the flush left {learnt()} entries")
        return [length for _, length in tracing.spans(calls, until="_raw_spin_unlock_bh")]


def dump(entries: int, ports: int, busy_ports: int) -> float:
    with rig() as made:
        for first, port in enumerate(made.add_ports(ports)[:busy_ports]):
            port.learn(range(first, entries, busy_ports))
        let_rcu_finish()
        # The least, since the timers of new ports can only add to it.
        return min(timed(lambda: deque(made.bridges.buffers(), maxlen=0)) for _ in range(3))


def per_packet(entries: int) -> dict[str, float]:
    """Return the bridge's share of each frame: the cost beyond a tap that is no port."""
    with rig() as made:
        first, second = made.add_ports(2)
        idle = Port("idle")
        ip(["link set idle up", f"link add out up master {BRIDGE} type dummy"])
        beyond = [frames.address((1 << 30) + each) for each in range(DESTINATIONS)]
        for address in beyond:
            made.bridges.add(socket.if_nametoindex("out"), address, "static")

        def cost(port: Port, batch: list[bytes]) -> float:
            let_rcu_finish()
            return (timed(lambda: port.send(batch)) - timed(lambda: idle.send(batch))) / len(batch)

        def announcements(start: int) -> list[bytes]:
            return [frames.announcement(number) for number in range(start, start + PACKETS)]

        known = range(0, entries, max(1, entries * DESTINATIONS // PACKETS))
        first.learn(range(entries))
        batches = ([frames.frame(frames.address(n), to) for n in known] for to in beyond)
        # An address's place in its hash chain is chance, and each step along it adds 4%.
        costs = {"forwarding": min(cost(first, batch) for batch in batches)}
        for name, listener in (("", nullcontext), (", with a listener", fdb.listen)):
            with listener():
                costs[f"learning{name}"] = cost(second, announcements(entries))
                costs[f"roaming{name}"] = cost(first, announcements(entries))
                second.learn(range(entries, entries + PACKETS))
            made.bridges.flush(second.ifindex)
        configure("fdb_max_learned 1")
        costs["refused at the learning limit, and flooded"] = cost(second, announcements(entries))
        return costs
