"""What a teardown costs, and how long it keeps others waiting."""

from collections.abc import Iterator
from statistics import median

from netproof.guest import bystander
from netproof.harness.scenario import Benchmarks, Nodes
from netproof.results import Finding, Measurement, counts, curve, durations, in_steps_of

from .guest import churn, newcomers, parts, timing
from .guest.containers import Kind
from .setups import ensure_host

benchmarks = Benchmarks()

MANY = benchmarks.size("containers", 1000, brief=200)
TICK_MS = 4
# Samples for one namespace, a tenth of the fleet and all of it.
# Small fleets mostly wait for RCU, which moves in steps of a tick.
SAMPLES: dict[Kind, tuple[int, int, int]] = {"empty": (45, 45, 3), "container": (15, 5, 3)}
BRIEF_SAMPLES: dict[Kind, tuple[int, int, int]] = {"container": (5, 3, 1)}


def waits(nodes: Nodes, samples: int, *, with_traffic: bool) -> Iterator[Measurement]:
    ensure_host(nodes)
    seen = [nodes["dut"].call(timing.waits, MANY.value, with_traffic) for _ in range(samples)]
    name = f"{MANY.value:,} containers, with {'traffic' if with_traffic else 'bystanders'}:"
    # It varies with the number of newcomers, so a brief run relies on the quiet host's.
    if not benchmarks.is_brief:
        yield durations(f"{name} teardown", (each["seconds_to_end"] for each in seen))
    # A bystander misses what happens while it rests.
    waited = durations(f"{name} longest RTNL wait", (each["longest_rtnl_wait"] for each in seen))
    yield in_steps_of(bystander.REST_SECONDS * 1000, waited)
    started = durations(f"{name} slowest start", (each["slowest_start"] for each in seen))
    yield in_steps_of(newcomers.REST_SECONDS * 1000, started)


@benchmarks.long
@benchmarks.add
def busy_host(nodes: Nodes) -> Iterator[Measurement]:
    yield from waits(nodes, 3, with_traffic=True)


benchmarks.use_instruction_clock("dut")


@benchmarks.add
def quiet_host(nodes: Nodes) -> Iterator[Finding]:
    """Small fleets come first, since the kernel's hash tables never shrink."""
    ensure_host(nodes)
    fleets = (1, max(1, MANY.value // 10), MANY.value)
    for kind, samples_by_fleet in (BRIEF_SAMPLES if benchmarks.is_brief else SAMPLES).items():
        points = []
        for count, samples in dict(zip(fleets, samples_by_fleet, strict=True)).items():
            lives = nodes["dut"].call(timing.lives, kind, count, samples)
            name = f"{count:,} {kind}{'s' if kind == 'container' and count > 1 else ''}:"
            teardown = durations(f"{name} teardown", (each["seconds_to_end"] for each in lives))
            points.append((count, median(teardown["samples"])))
            yield in_steps_of(TICK_MS, teardown)
            yield durations(f"{name} creation", (each["seconds_to_start"] for each in lives))
        yield counts(f"{name} memory of each", "KiB", (each["bytes_each"] / 1024 for each in lives))
        yield curve(f"{kind} teardown", "namespaces", "ms", points)
        if benchmarks.is_brief:
            continue
        runs = [nodes["dut"].call(churn.churn, kind, max(1, MANY.value // 2)) for _ in range(5)]
        times = (each["seconds_per_namespace"] for each in runs)
        yield durations(f"{kind} churn: time for each", times)
        backlogs = (each["largest_backlog"] for each in runs)
        yield counts(f"{kind} churn: largest backlog", "netns", backlogs)


@benchmarks.add
def bystanders(nodes: Nodes) -> Iterator[Measurement]:
    yield from waits(nodes, 1, with_traffic=False)


@benchmarks.long
@benchmarks.add
def small_parts(nodes: Nodes) -> Iterator[Measurement]:
    ensure_host(nodes)
    dut = nodes["dut"]
    yield durations("IPv6's work as loopback opens and closes", [dut.call(parts.closing_loopback)])
    yield durations("the bridge's work as a port is deleted", [dut.call(parts.deleting_a_port)])
    yield durations("disabling one of 100 ports", [dut.call(parts.disabling_a_port, 100)])
    seconds = dut.call(parts.forgetting_ids, 100)
    yield durations("dropping the ids of 100 namespaces beside 100 containers", [seconds])
