"""Packet rates, lock contention, and what a VLAN adds to a packet."""

from collections.abc import Iterator

from netproof.harness.scenario import Benchmarks, Nodes
from netproof.results import Finding, Measurement, counts, curve, in_steps_of, instructions, rates

from .guest import costs
from .guest.ways import BARE, DEFAULT, WAYS
from .setups import cpu_count, ensure_ways

benchmarks = Benchmarks()
benchmarks.scale_with_host("dut")

MANY = benchmarks.size("lower-vlans", 4000, brief=1000)


def floods(nodes: Nodes, way: str) -> Iterator[Measurement]:
    ensure_ways(nodes)
    for senders in (1, cpu_count(nodes)):
        seen = [nodes["dut"].call(costs.flood, way, senders > 1, seconds=1) for _ in range(3)]
        name = f"{way}, {senders} sender{'s' if senders > 1 else ''}:"
        yield rates(f"{name} packets", (each["packets_per_second"] for each in seen))
        waits = (each["contended_per_thousand"] for each in seen)
        yield counts(f"{name} lock contention per 1,000 packets", "waits", waits)


@benchmarks.long
@benchmarks.add_with_control
def default_vlan(nodes: Nodes) -> Iterator[Measurement]:
    yield from floods(nodes, DEFAULT)


@benchmarks.long
@benchmarks.add
def other_ways(nodes: Nodes) -> Iterator[Measurement]:
    for way in WAYS:
        if way != DEFAULT:
            yield from floods(nodes, way)


benchmarks.use_instruction_clock("dut")


@benchmarks.add_with_control
def per_packet(nodes: Nodes) -> Iterator[Measurement]:
    ensure_ways(nodes)
    cost = nodes["dut"].call(costs.per_packet)
    bare = cost.pop(BARE)
    yield instructions(f"{BARE}: a whole send()", [bare])
    for way, seconds in cost.items():
        yield instructions(f"{way}: work added to a bare NIC's send()", [seconds - bare])


@benchmarks.add
def lower_events(nodes: Nodes) -> Iterator[Finding]:
    points = []
    none = nodes["dut"].call(costs.lower_event, 0)
    for vlans in [*(few for few in (1, 10, 100, 1000) if few < MANY.value), MANY.value]:
        seconds = nodes["dut"].call(costs.lower_event, vlans) - none
        name = (
            f"a lower device's MTU change: work added by {vlans:,} VLAN{'s' if vlans > 1 else ''}"
        )
        points.append((vlans, seconds * 1e9))
        # The trace counts whole microseconds.
        yield in_steps_of(1000, instructions(name, [seconds]))
    yield curve("work added to a lower device's MTU change", "VLANs", "instructions", points)
