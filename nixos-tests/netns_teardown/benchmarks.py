"""What a teardown costs, and how long it keeps others waiting."""

from collections.abc import Iterator

from netproof.harness.scenario import Benchmarks, Nodes
from netproof.results import Measurement, counts, durations

from .guest import churn, timing
from .guest.containers import Kind
from .setups import ensure_host

benchmarks = Benchmarks()

MANY = 1000
# Samples by fleet size. Small fleets mostly wait for RCU, which moves in steps of a tick.
SAMPLES: dict[Kind, dict[int, int]] = {
    "empty": {1: 45, 100: 45, MANY: 3},
    "container": {1: 15, 100: 5, MANY: 3},
}


def waits(nodes: Nodes, samples: int, *, with_traffic: bool) -> Iterator[Measurement]:
    ensure_host(nodes)
    seen = [nodes["dut"].call(timing.waits, MANY, with_traffic) for _ in range(samples)]
    name = f"1,000 containers, with {'traffic' if with_traffic else 'bystanders'}:"
    yield durations(f"{name} teardown", (each["seconds_to_end"] for each in seen))
    yield durations(f"{name} longest RTNL wait", (each["longest_rtnl_wait"] for each in seen))
    yield durations(f"{name} slowest start", (each["slowest_start"] for each in seen))


@benchmarks.add
def busy_host(nodes: Nodes) -> Iterator[Measurement]:
    yield from waits(nodes, 3, with_traffic=True)


benchmarks.use_instruction_clock("dut")


@benchmarks.add
def quiet_host(nodes: Nodes) -> Iterator[Measurement]:
    """Small fleets come first, since the kernel's hash tables never shrink."""
    ensure_host(nodes)
    for kind, fleets in SAMPLES.items():
        for count, samples in fleets.items():
            lives = nodes["dut"].call(timing.lives, kind, count, samples)
            name = f"{count:,} {kind}{'s' if kind == 'container' and count > 1 else ''}:"
            yield durations(f"{name} teardown", (each["seconds_to_end"] for each in lives))
            yield durations(f"{name} creation", (each["seconds_to_start"] for each in lives))
        yield counts(f"{name} memory of each", "KiB", (each["bytes_each"] / 1024 for each in lives))
        runs = [nodes["dut"].call(churn.churn, kind, MANY // 2) for _ in range(5)]
        times = (each["seconds_per_namespace"] for each in runs)
        yield durations(f"{kind} churn: time for each", times)
        backlogs = (each["largest_backlog"] for each in runs)
        yield counts(f"{kind} churn: largest backlog", "netns", backlogs)


@benchmarks.add
def bystanders(nodes: Nodes) -> Iterator[Measurement]:
    yield from waits(nodes, 1, with_traffic=False)
