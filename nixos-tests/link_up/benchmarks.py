"""How long links take to be reported, and what that costs listeners."""

import random
from collections.abc import Iterator

from netproof.harness.scenario import Benchmarks, Nodes
from netproof.results import Finding, Measurement, counts, curve, durations

from .guest import burst, crowd, flapping, networkd, single, vlans
from .guest.cases import CASES
from .guest.linkwatch import NIC
from .setups import HISTORIES, add_vlans, start_dhcp_server

benchmarks = Benchmarks()

SAMPLES = 5
BURST_SAMPLES = 3
# The NIC and its cable are the host's work, which the instruction clock cannot count.
COUNTED_CASES = ("tap attached, then opened", "twin veth opened")
CURVE_POINTS = 200
VLANS = benchmarks.size("vlans", 4000, brief=450)


def random_phases(count: int) -> list[float]:
    """One offset from each equal part of a window, the same on both kernels."""
    generator = random.Random(0)
    return [(part + generator.random()) / count for part in range(count)]


@benchmarks.long
@benchmarks.add
def systemd_networkd(nodes: Nodes) -> Iterator[Measurement]:
    start_dhcp_server(nodes)
    for history in HISTORIES:
        trials = 1 if history == "unopened since boot" else SAMPLES
        leases = nodes["dut"].call(networkd.leases, history, trials)
        name = f"networkd, NIC {history}: time from link up to"
        yield durations(f"{name} RUNNING", (each["seconds_to_running"] for each in leases))
        yield durations(f"{name} DHCP lease", (each["seconds_to_lease"] for each in leases))


@benchmarks.long
@benchmarks.add
def single_links(nodes: Nodes) -> Iterator[Measurement]:
    phases = [0.0] * SAMPLES + random_phases(SAMPLES)
    for case in CASES:
        delays = nodes["dut"].call(single.delays, case, phases)
        yield durations(f"{case}: time to report, worst timing", delays[:SAMPLES])
        yield durations(f"{case}: time to report, random timing", delays[SAMPLES:])


@benchmarks.long
@benchmarks.add
def cable_beside_closed_veths(nodes: Nodes) -> Iterator[Measurement]:
    for pairs in (0, 500):
        delays = [nodes["dut"].call(crowd.cable_behind_closed_veths, pairs) for _ in range(3)]
        name = f"cable pulled after {pairs} veth pairs are made and left down: time to report"
        yield durations(name, delays)


@benchmarks.long
@benchmarks.add
def flapping_devices(nodes: Nodes) -> Iterator[Measurement]:
    dut = nodes["dut"]
    storm = dut.call(flapping.flap, "dummy", 1000, 5, 0)
    yield counts("link messages for 1,000 flaps in 5 s", "msgs", [storm["device_messages"]])
    storm = dut.call(flapping.flap, "dummy", 1000, 5, 1000)
    yield counts(
        "VLANs' messages for 1,000 flaps in 5 s under 1,000 VLANs", "msgs", [storm["vlan_messages"]]
    )
    storm = dut.call(flapping.flap, "veth", 5, 5, 1000)
    yield counts(
        "VLANs' messages for 5 veth flaps in 5 s under 1,000 VLANs",
        "msgs",
        [storm["vlan_messages"]],
    )


@benchmarks.long
@benchmarks.add
def bystanders_beside_1000_vlans(nodes: Nodes) -> Iterator[Measurement]:
    add_vlans(nodes, 1000)
    for change, ends_running in (("lose", False), ("gain", True)):
        turns = [
            nodes["dut"].call(burst.rtnl_turns, ends_running=ends_running)
            for _ in range(BURST_SAMPLES)
        ]
        name = f"longest RTNL wait as 1,000 VLANs {change} carrier"
        yield durations(name, (each["longest_wait"] for each in turns))
    lost = [nodes["dut"].call(burst.messages_lost) for _ in range(BURST_SAMPLES)]
    yield counts("lost by a default-buffer listener as 1,000 VLANs come up", "msgs", lost)


def spreading(name: str, bursts: list[list[float]]) -> Iterator[Finding]:
    yield durations(name, (each[-1] for each in bursts))
    points = [(seconds, up) for up, seconds in enumerate(bursts[0], 1)]
    thinned = [*points[: -1 : max(1, len(points) // CURVE_POINTS)], points[-1]]
    yield curve(name, "seconds", "VLANs up", thinned)


@benchmarks.long
@benchmarks.add
def trunk(nodes: Nodes) -> Iterator[Finding]:
    dut, count = nodes["dut"], VLANS.value
    add_vlans(nodes, count)
    for ipv6 in ("off", "on"):
        if ipv6 == "on":
            dut.call(vlans.enable_ipv6, NIC)
        bursts = [dut.call(burst.seconds_to_each_vlan) for _ in range(BURST_SAMPLES)]
        yield from spreading(f"carrier reaches {count:,} VLANs, IPv6 {ipv6}", bursts)


benchmarks.use_instruction_clock("dut")


@benchmarks.add
def counted_links(nodes: Nodes) -> Iterator[Measurement]:
    for case in COUNTED_CASES:
        # The trials of one set-up share an offset, so each sample has its own.
        trials = (nodes["dut"].call(single.delays, case, [0.0]) for _ in range(3 * SAMPLES))
        yield durations(f"{case}: time to report, worst timing", (delay for (delay,) in trials))


@benchmarks.add
def counted_trunk(nodes: Nodes) -> Iterator[Finding]:
    bursts = nodes["dut"].call(burst.on_a_dummy, VLANS.value, SAMPLES)
    yield from spreading(f"a dummy's carrier reaches {VLANS.value:,} VLANs", bursts)


@benchmarks.long
@benchmarks.add
def counted_loss(nodes: Nodes) -> Iterator[Measurement]:
    losses = nodes["dut"].call(burst.loss_on_a_dummy, 100, SAMPLES)
    yield durations("handling a loss of carrier on 100 VLANs", losses)


@benchmarks.long
@benchmarks.add
def counted_crowd(nodes: Nodes) -> Iterator[Measurement]:
    seen = nodes["dut"].call(crowd.loss_behind_closed_veths, 500)
    yield durations("a dummy's loss of carrier behind 500 closed veth pairs", [seen["seconds"]])
