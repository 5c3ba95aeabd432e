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

from .guest import ageing, cache_use, costs, races, wire
from .network import ensure_network, flood, forget_addresses

benchmarks = Benchmarks()

MANY = benchmarks.size("entries", 100_000, brief=10_000)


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
