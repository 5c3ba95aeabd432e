"""What starting and stopping costs, and how long a teardown keeps others waiting."""

from collections.abc import Iterator
from statistics import median

from netproof.guest import bystander
from netproof.harness.scenario import Benchmarks, Nodes
from netproof.results import Finding, Measurement, counts, curve, durations, in_steps_of

from .guest import barriers, churn, inventory, newcomers, parts, routers, runtimes, timing
from .guest.containers import Kind
from .setups import ensure_host

benchmarks = Benchmarks()

MANY = benchmarks.size("containers", 1000, brief=200)
PODS = benchmarks.size("pods", 30)
IDLE = benchmarks.size("idle-containers", 900)
TICK_MS = 4
# Samples for one namespace, a tenth of the fleet and all of it.
# Small fleets mostly wait for RCU, which moves in steps of a tick. For a large one, another boot
# narrows the interval more than another sample does.
SAMPLES: dict[Kind, tuple[int, int, int]] = {"empty": (15, 15, 1), "container": (15, 3, 1)}
BRIEF_SAMPLES: dict[Kind, tuple[int, int, int]] = {"container": (5, 3, 1)}


def waits(nodes: Nodes, samples: int, *, with_traffic: bool) -> Iterator[Measurement]:
    ensure_host(nodes)
    seen = [nodes["dut"].call(timing.waits, MANY.value, with_traffic) for _ in range(samples)]
    name = f"{MANY.value:,} containers stop, {'with' if with_traffic else 'without'} traffic:"
    # It varies with the number of newcomers, so a brief run relies on the quiet host's.
    if not benchmarks.is_brief:
        yield durations(f"{name} teardown", (each["seconds_to_end"] for each in seen))
    # A bystander misses what happens while it rests.
    waited = durations(f"{name} longest RTNL wait", (each["longest_rtnl_wait"] for each in seen))
    yield in_steps_of(bystander.REST_SECONDS * 1000, waited)
    started = durations(
        f"{name} slowest start of a new one", (each["slowest_start"] for each in seen)
    )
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
        noun = "empty namespace" if kind == "empty" else kind
        for count, samples in dict(zip(fleets, samples_by_fleet, strict=True)).items():
            if count == MANY.value:
                nodes["dut"].call(inventory.release_free_objects)
            lives = nodes["dut"].call(timing.lives, kind, count, samples)
            name = f"{count:,} {noun}{'s' if count > 1 else ''}:"
            teardown = durations(f"{name} teardown", (each["seconds_to_end"] for each in lives))
            points.append((count, median(teardown["samples"])))
            yield in_steps_of(TICK_MS, teardown)
            yield durations(f"{name} creation", (each["seconds_to_start"] for each in lives))
        yield counts(f"{name} memory of each", "KiB", (each["bytes_each"] / 1024 for each in lives))
        yield curve(f"{noun} teardown", "namespaces", "ms", points)
        if benchmarks.is_brief:
            continue
        run = nodes["dut"].call(churn.churn, kind, max(1, MANY.value // 2))
        name = f"{noun} churn:"
        yield durations(f"{name} time to start and stop each", [run["seconds_per_namespace"]])
        yield counts(f"{name} most namespaces awaiting teardown", "netns", [run["largest_backlog"]])


@benchmarks.add
def bystanders(nodes: Nodes) -> Iterator[Measurement]:
    yield from waits(nodes, 1, with_traffic=False)


@benchmarks.long
@benchmarks.add
def few_at_a_time(nodes: Nodes) -> Iterator[Measurement]:
    ensure_host(nodes)
    dut, pods = nodes["dut"], PODS.value
    starts = (dut.call(runtimes.start_pods_at_once, pods) for _ in range(3))
    yield durations(f"{pods:,} pods start at once", starts)
    yield durations(
        f"deleting the veth of one of {pods:,} pods", dut.call(runtimes.stop_pods, pods)
    )
    yield durations("a microVM's tap is made, bridged and closed", dut.call(runtimes.tap_lives, 15))
    yield durations("a router stops, until its veth is gone", dut.call(routers.seconds_to_stop, 9))


@benchmarks.long
@benchmarks.add
def sustained(nodes: Nodes) -> Iterator[Measurement]:
    ensure_host(nodes)
    dut = nodes["dut"]
    runs = [dut.call(churn.turn_pods_over, 10 * PODS.value) for _ in range(3)]
    name = "pods start and stop without a pause:"
    yield durations(f"{name} time for each", (each["seconds_per_pod"] for each in runs))
    yield counts(f"{name} peak memory", "KiB", (each["peak_bytes"] / 1024 for each in runs))
    times = (dut.call(churn.churn, "empty", 500)["seconds_per_namespace"] for _ in range(3))
    yield durations("empty namespaces start and stop without a pause: time for each", times)
    interrupts = (dut.call(barriers.interrupts_for_each_tap, 20) for _ in range(3))
    yield counts("interrupts to a busy CPU for each tap", "IPIs", interrupts)


@benchmarks.long
@benchmarks.add
def idle_fleet(nodes: Nodes) -> Iterator[Measurement]:
    ensure_host(nodes)
    (life,) = nodes["dut"].call(timing.lives, "idle container", IDLE.value, 1)
    name = f"{IDLE.value:,} idle containers:"
    yield in_steps_of(TICK_MS, durations(f"{name} teardown", [life["seconds_to_end"]]))
    yield durations(f"{name} creation", [life["seconds_to_start"]])


@benchmarks.long
@benchmarks.add
def small_parts(nodes: Nodes) -> Iterator[Measurement]:
    ensure_host(nodes)
    dut = nodes["dut"]
    yield durations("IPv6's work as loopback opens and closes", [dut.call(parts.closing_loopback)])
    seconds = dut.call(parts.deleting, "br_del_if", "master br0 type dummy")
    yield durations("the bridge's work as a port is deleted", [seconds])
    seconds = dut.call(parts.deleting, "vrf_dev_uninit", "type vrf table 10")
    yield durations("a VRF's work as it is deleted", [seconds])
    for change, function in (("en", "br_stp_enable_port"), ("dis", "br_stp_disable_port")):
        seconds = dut.call(parts.flapping_a_port, function, 100)
        yield durations(f"{change}abling one of 100 bridge ports", [seconds])
    seconds = dut.call(parts.forgetting_ids, 100)
    yield durations("dropping the ids of 100 namespaces beside 100 containers", [seconds])
