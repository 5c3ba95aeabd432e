"""What changes to the fdb cost, by the size of the table."""

from collections.abc import Iterator
from typing import get_args

from netproof.harness.scenario import Benchmarks, Nodes
from netproof.results import (
    Finding,
    Measurement,
    curve,
    durations,
    exact_count,
    instructions,
    rates,
)

from .guest import ageing, cache_use, costs, races, trunk_ports, vtep, wire
from .network import ensure_network, flood, forget_addresses

benchmarks = Benchmarks()

MANY = benchmarks.size("entries", 100_000, brief=10_000)
PORT_VLANS = benchmarks.size("port-vlans", trunk_ports.MOST_VLANS, brief=1000)
TRUNK_PORTS = benchmarks.size("trunk-ports", 32, brief=4)


@benchmarks.long
@benchmarks.add
def across_the_bridge(nodes: Nodes) -> Iterator[Measurement]:
    ensure_network(nodes)
    forget_addresses(nodes)
    flood(nodes, 0, MANY.value)
    server = wire.ADDRESSES["server"]
    command = f"netperf -H {server} -t TCP_RR -l 2 -P 0 -- -o THROUGHPUT"
    trials = (float(nodes["client"].run(command)) for _ in range(3))
    yield rates(f"{MANY.value:,} entries: TCP round trips across the bridge", trials)


@benchmarks.long
@benchmarks.add
def learning_beside_a_flush(nodes: Nodes) -> Iterator[Measurement]:
    waits = [nodes["dut"].call(races.longest_wait_to_learn, MANY.value) for _ in range(3)]
    yield durations(f"{MANY.value:,} entries: longest wait to learn during a flush", waits)


benchmarks.use_instruction_clock("dut")


@benchmarks.add
def by_table_size(nodes: Nodes) -> Iterator[Finding]:
    dut, sizes = nodes["dut"], sorted({max(1, MANY.value // 10), MANY.value})
    longest_holds = []
    for entries in sizes:
        name = f"{entries:,} entries:"
        spent = dut.call(ageing.costs_per_second, entries, 10, samples=7)
        yield durations(f"{name} time spent on ageing each second", spent)
        down = dut.call(costs.port_down, entries)
        if entries == sizes[0]:
            yield durations("empty bridge: a quiet port goes down", [down["empty"]])
        yield durations(f"{name} a quiet port goes down", [down["full"]])
        holds = dut.call(costs.flush_holds, entries)
        yield durations(f"{name} a flush's longest hold of the lock", [max(holds)])
        yield durations(f"{name} a flush's total time holding the lock", [sum(holds)])
        longest_holds.append((entries, max(holds) * 1000))
        if benchmarks.is_brief:
            continue
        expiries = (dut.call(ageing.cost_beside, entries) for _ in range(3))
        yield durations(f"{entries:,} idle entries: ageing 200 others", expiries)
        for whereabouts in get_args(costs.Whereabouts.__value__):
            seconds = dut.call(costs.vlan_range, entries, whereabouts)
            yield durations(
                f"{entries:,} entries in {whereabouts}: deleting 1,000 VLANs", [seconds]
            )
        for busy in (100, 1):
            seconds = dut.call(costs.dump, entries, 100, busy)
            yield durations(
                f"{entries:,} entries on {busy} of 100 ports: dumping the fdb", [seconds]
            )
    yield curve("a flush's longest hold of the lock", "entries", "ms", longest_holds)


@benchmarks.add
def per_packet(nodes: Nodes) -> Iterator[Measurement]:
    for name, seconds in nodes["dut"].call(costs.per_packet, MANY.value).items():
        yield instructions(f"the bridge's work per frame: {name}", [seconds])
    yield exact_count("size of one fdb entry", "bytes", nodes["dut"].call(cache_use.entry_size))


@benchmarks.add
def ports_with_many_vlans(nodes: Nodes) -> Iterator[Finding]:
    dut, most, ports = nodes["dut"], PORT_VLANS.value, max(2, TRUNK_PORTS.value)
    life = dut.call(trunk_ports.life, most, ports)
    yield durations(f"giving a bridge's first port {most:,} VLANs", [life["given"]])
    yield durations(
        f"giving a port {most:,} VLANs that the other ports have", [life["given_to_another"]]
    )
    yield durations(f"deleting a port that has {most:,} VLANs", [life["port_deleted"]])
    yield durations(f"deleting a bridge with {ports} trunk ports", [life["bridge_deleted"]])
    sizes = sorted({max(1, most // share) for share in (8, 4, 2)} - {most})
    lives = {vlans: dut.call(trunk_ports.life, vlans, 2) for vlans in sizes} | {most: life}
    points = ((vlans, each["given"] * 1000) for vlans, each in lives.items())
    yield curve("giving a port its VLANs", "VLANs", "ms", points)


@benchmarks.add
def vxlan_by_table_size(nodes: Nodes) -> Iterator[Finding]:
    sizes = sorted({max(1, MANY.value // share) for share in (100, 10, 1)})
    seen = {entries: nodes["dut"].call(vtep.costs, entries) for entries in sizes}
    for work, by_size in {
        "dumping one VXLAN entry": {size: each["dumped_entry"] for size, each in seen.items()},
        "sending a frame through VXLAN": {size: each["sent_frame"] for size, each in seen.items()},
    }.items():
        for entries, seconds in by_size.items():
            yield instructions(f"{entries:,} entries: {work}", [seconds])
        points = ((entries, seconds * 1e9) for entries, seconds in by_size.items())
        yield curve(work, "entries", "instructions", points)
