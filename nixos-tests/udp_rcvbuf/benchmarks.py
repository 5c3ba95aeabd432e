"""What tuning gains, and what the patches cost and gain."""

from collections.abc import Iterator

from netproof.harness.scenario import Benchmarks, Nodes
from netproof.results import Measurement, counts, durations, instructions, rates

from .guest import costs, diagnosis
from .guest.transfer import BURSTS
from .setups import PRODUCERS, WITH_BTF, ensure_ready

benchmarks = Benchmarks()

SLOW_BURSTS = benchmarks.size("bursts", 200)


@benchmarks.long
@benchmarks.add
def tuning(nodes: Nodes) -> Iterator[Measurement]:
    """The gain is from one row to the next, on either kernel."""
    ensure_ready(nodes)
    for place, producer in PRODUCERS.items():
        for burst in BURSTS:
            seen = nodes["dut"].call(diagnosis.cure, producer, burst, None, WITH_BTF, samples=9)
            name = f"tuning, not a patch: burst of {burst} datagrams, {place},"
            yield durations(f"{name} default buffer", (each["seconds"] for each in seen["before"]))
            yield durations(f"{name} advised buffer", (each["seconds"] for each in seen["after"]))


@benchmarks.long
@benchmarks.add
def flood(nodes: Nodes) -> Iterator[Measurement]:
    yield rates(
        "datagrams read from a flooded socket", nodes["dut"].call(costs.flooded_readers_rates, 9)
    )


benchmarks.use_instruction_clock("dut")


@benchmarks.add
def receive_path(nodes: Nodes) -> Iterator[Measurement]:
    dut = nodes["dut"]
    for name, seconds in dut.call(costs.per_packet).items():
        yield instructions(f"a datagram {name}, tracing off", [seconds])
    bursts, seeds = SLOW_BURSTS.value, range(1 if benchmarks.is_brief else 3)
    losses = (dut.call(costs.slow_readers_losses, seed, bursts=bursts) for seed in seeds)
    yield counts(f"lost by a slow reader in {bursts:,} bursts", "datagrams", losses)
