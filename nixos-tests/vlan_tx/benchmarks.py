"""Packet rates, lock contention, what a VLAN adds to a packet, and what a whole trunk costs."""

from collections.abc import Iterator

from netproof.harness.scenario import Benchmarks, Nodes
from netproof.results import (
    Finding,
    Measurement,
    counts,
    curve,
    durations,
    in_steps_of,
    instructions,
    rates,
)

from .guest import costs, trunk
from .guest.ways import BARE, DEFAULT, WAYS
from .setups import cpu_count, ensure_ways

benchmarks = Benchmarks()
benchmarks.scale_with_host("dut")

MANY = benchmarks.size("lower-vlans", 4000, brief=1000)
TRUNK = benchmarks.size("trunk-vlans", 4000, brief=500)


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


@benchmarks.add
def addressed_trunk(nodes: Nodes) -> Iterator[Finding]:
    most = TRUNK.value
    sizes = sorted({max(2, most // share) for share in (8, 4, 2, 1)})
    lives = {vlans: nodes["dut"].call(trunk.life, vlans) for vlans in sizes}
    name, whole = f"{sizes[-1]:,} addressed VLANs:", lives[sizes[-1]]
    sample = min(trunk.SAMPLE, sizes[-1] // 2)
    yield durations(f"{name} adding the first {sample}", [whole["first"]])
    yield durations(f"{name} adding the last {sample}", [whole["last"]])
    for work, by_size in {
        "their parent goes down": {size: each["down"] for size, each in lives.items()},
        "their parent comes up": {size: each["up"] for size, each in lives.items()},
        "their parent is deleted": {size: each["deleted"] for size, each in lives.items()},
    }.items():
        yield durations(f"{name} {work}", [by_size[sizes[-1]]])
        points = ((vlans, seconds * 1000) for vlans, seconds in by_size.items())
        yield curve(f"addressed VLANs: {work}", "VLANs", "ms", points)
