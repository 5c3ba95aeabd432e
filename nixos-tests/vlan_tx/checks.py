"""Counts and order. Times appear only on the instruction clock, which the host cannot disturb."""

from collections import defaultdict

from netproof.guest import capture
from netproof.harness.expect import expect
from netproof.harness.scenario import Checks, Nodes, require

from .guest import costs, locks, queues, senders, trunk
from .guest.ways import BARE, DEFAULT, DOT1Q, MQ, NIC, ONE_QDISC, QINQ, RESELECTION, WAYS
from .setups import cpu_count, ensure_ways

checks = Checks()

PACKETS = 50
# The hub drops what its socket cannot hold, which is about 90 of these frames.
NUMBERED = 30
UDP, TCP = "netperf UDP_STREAM", "netperf TCP_RR"
MULTI = WAYS[MQ].device


def nic_queues(nodes: Nodes, way: str, tool: str) -> list[list[int]]:
    """Return the NIC's queues that each CPU's sender reached."""
    ensure_ways(nodes)
    return [used[NIC] for used in nodes["dut"].call(queues.of_each_sender, way, tool)]


def by_nic_xps(nodes: Nodes) -> list[list[int]]:
    return [[queue] for queue in reversed(range(cpu_count(nodes)))]


@checks.guard
def every_queue_of_the_nic_carries_traffic(nodes: Nodes) -> None:
    ensure_ways(nodes)
    count = int(nodes["dut"].run(f"ls -d /sys/class/net/{NIC}/queues/tx-* | wc -l"))
    expect(count, "==", cpu_count(nodes))
    expect(count, ">", 1)
    used = nodes["dut"].call(queues.of_all_senders)
    expect(len(used), "==", len(WAYS) * len(senders.TOOLS))
    idle = {case: each for case, each in used.items() if each[NIC] != list(range(count))}
    assert not idle, f"wanted all {count} queues of {NIC} in use, but saw {idle}"


@checks.guard
def frames_arrive_tagged_and_in_order(nodes: Nodes) -> None:
    ensure_ways(nodes)
    nodes["peer"].call(capture.start, NIC)
    nodes["dut"].call(queues.send_numbered, NUMBERED)
    tags = {way.device: [list(tag) for tag in way.tags] for way in WAYS.values()}
    flows = defaultdict(list)
    for frame in nodes["peer"].call(capture.finish):
        device, cpu, number = frame["text"].split()
        expect(frame["tags"], "==", tags[device], frame)
        flows[device, cpu].append(int(number))
    expect(len(flows), "==", len(WAYS) * cpu_count(nodes), list(flows))
    for flow, numbers in flows.items():
        expect(numbers, "==", list(range(NUMBERED)), flow)


@checks.guard
def a_default_vlan_takes_no_lock(nodes: Nodes) -> None:
    ensure_ways(nodes)
    dut = nodes["dut"]
    for way in (DEFAULT, QINQ):
        taken = dut.call(locks.taken, way, PACKETS)
        require(not taken, f"senders took these locks, this often on each CPU: {taken}")
        expect(dut.call(locks.is_lockless, way), "==", True, way)
    # The probes do see a device that has the lock.
    expect(dut.call(locks.is_lockless, BARE), "==", False)
    expect(dut.call(locks.taken, BARE, PACKETS), "contains", f"_xmit_lock of {NIC} queue 0")


@checks.guard
def one_qdisc_makes_all_senders_share_a_lock(nodes: Nodes) -> None:
    ensure_ways(nodes)
    taken = nodes["dut"].call(locks.taken, ONE_QDISC, PACKETS)
    by_cpu = taken[f"qdisc lock of {WAYS[ONE_QDISC].device} queue 0"]
    expect(len(by_cpu), "==", cpu_count(nodes), taken)
    expect(min(by_cpu.values()), ">=", PACKETS, taken)


@checks.guard
def with_mq_no_lock_is_shared(nodes: Nodes) -> None:
    ensure_ways(nodes)
    taken = nodes["dut"].call(locks.taken, MQ, PACKETS)
    for cpu in range(cpu_count(nodes)):
        expect(sum(taken[f"qdisc lock of {MULTI} queue {cpu}"].values()), ">=", PACKETS, taken)
    for lock, by_cpu in taken.items():
        expect(len(by_cpu), "==", 1, lock, taken)


@checks.guard
def the_nics_xps_is_obeyed_through_single_queue_vlans(nodes: Nodes) -> None:
    for way in (BARE, DEFAULT, ONE_QDISC, QINQ):
        for tool in (UDP, TCP):
            expect(nic_queues(nodes, way, tool), "==", by_nic_xps(nodes), way, tool)


@checks.proof
def the_nics_xps_is_obeyed_through_a_multiqueue_vlan(nodes: Nodes, patched: bool) -> None:
    expect(nic_queues(nodes, MQ, TCP), "==", by_nic_xps(nodes))
    own = [[cpu] for cpu in range(cpu_count(nodes))]
    dut = nodes["dut"]
    if dut.succeeds(f"test -e {RESELECTION}"):
        # An idle socket lets the NIC choose. On stock, the VLAN then follows the NIC.
        each = dut.call(queues.of_each_busy_socket, MQ, idle_at_first=True)
        expect([used[NIC] for used in each], "==", by_nic_xps(nodes), each)
        expect([used[MULTI] for used in each], "==", own if patched else by_nic_xps(nodes), each)
        each = dut.call(queues.of_each_busy_socket, MQ, idle_at_first=False)
    else:
        each = dut.call(queues.of_each_sender, MQ, UDP)
    expect([used[MULTI] for used in each], "==", own, each)
    expect([used[NIC] for used in each], "==", by_nic_xps(nodes) if patched else own, each)


@checks.guard
def a_socket_that_moves_keeps_its_queue_until_it_is_safe(nodes: Nodes) -> None:
    ensure_ways(nodes)
    for way in (DEFAULT, MQ):
        used = nodes["dut"].call(queues.of_a_moving_socket, way)
        expect(used["UDP moved"], "==", used["UDP at first"], way, used)
        for device in {NIC, MULTI} & used["UDP moved"].keys():
            expect(used["UDP rerouted"][device], "!=", used["UDP moved"][device], way, used)
            expect(used["TCP moved"][device], "!=", used["TCP at first"][device], way, used)


@checks.proof
def a_plain_packet_is_validated_only_for_the_nic(nodes: Nodes, patched: bool) -> None:
    ensure_ways(nodes)
    dut = nodes["dut"]

    def validations_each(way: str) -> int:
        return dut.call(costs.calls_for, "netif_skb_features", way, PACKETS) // PACKETS

    for way in (DEFAULT, ONE_QDISC):
        expect(validations_each(way), "==", 1 if patched else 2, way)
        offload = f"ethtool --offload {WAYS[way].device} sg"
        dut.run(f"{offload} off", undo=f"{offload} on")
        expect(validations_each(way), "==", 2, way)


@checks.guard
def headers_follow_every_change(nodes: Nodes) -> None:
    ensure_ways(nodes)
    source, destination, first = "02:00:00:00:00:02", "02:00:00:00:00:03", "02:00:00:00:00:01"
    own = nodes["dut"].run(f"cat /sys/class/net/{NIC}/address").strip()
    nodes["peer"].call(capture.start, NIC)
    nodes["dut"].call(queues.change_headers, source, destination)
    frames = nodes["peer"].call(capture.finish)
    for frame in frames:
        expect(frame["tags"], "==", [[DOT1Q, 60]], frame)
    expected = [
        ("first", own, first),
        ("destination", own, destination),
        ("source", source, first),
        ("reorder off", source, first),
        ("destination, reorder off", source, destination),
        ("reorder on", source, destination),
    ]
    seen = [(frame["text"], frame["source"], frame["destination"]) for frame in frames]
    expect(seen, "==", [step for step in expected for _ in range(2)])


@checks.guard
def the_example_limits_each_cpu_on_its_own(nodes: Nodes) -> None:
    ensure_ways(nodes)
    flooding, *others = nodes["dut"].call(queues.shaping, flood=1000, trickle=PACKETS)
    expect(flooding["drops"], ">", 500, flooding)
    expect(flooding["packets"], ">", 0, flooding)
    expect(others, "==", [{"packets": PACKETS, "drops": 0, "qlen": 0}] * (cpu_count(nodes) - 1))


checks.use_instruction_clock("dut")


@checks.proof
def an_event_visits_only_the_vlans_that_exist(nodes: Nodes, patched: bool) -> None:
    none, one = (nodes["dut"].call(costs.lower_event, vlans) for vlans in (0, 1))
    # Not a ratio: the trace rounds to 1,000 instructions, about all that `none` comes to.
    added = (one - none) * 1e9
    if patched:
        expect(added, "<", 10_000, none, one)
    else:
        expect(added, ">", 50_000, none, one)


@checks.proof
def a_vlan_visits_only_its_own_ipv4_routes(nodes: Nodes, patched: bool) -> None:
    vlans = 50
    seen = nodes["dut"].call(trunk.ipv4_walks, vlans)
    expect(seen["flushes"], "==", vlans, seen)
    if patched:
        expect(seen["walks"], "==", 0, seen)
    else:
        expect(seen["walks"], ">=", vlans, seen)


def expect_growth(nodes: Nodes, functions: list[str], *, patched: bool) -> None:
    """Compare what one VLAN costs in each function, beside few others and beside many."""
    dut = nodes["dut"]
    sizes = (10, 150 if dut.is_debug else 1000)
    few, many = (dut.call(trunk.cost_of_one_more, vlans, functions) for vlans in sizes)
    for function in functions:
        growth = many[function] / few[function]
        print(f"  {function}: {few[function] * 1e6:.0f} to {many[function] * 1e6:.0f} us")
        if patched:
            expect(growth, "<", 1.4, function, few, many)
        else:
            expect(growth, ">", 1.8, function, few, many)


@checks.proof
def a_vlan_skips_the_others_on_a_shared_ipv6_prefix(nodes: Nodes, patched: bool) -> None:
    expect_growth(nodes, ["fib6_add", "fib6_del"], patched=patched)


@checks.proof
def a_vlan_visits_only_its_own_ipv6_addresses(nodes: Nodes, patched: bool) -> None:
    expect_growth(nodes, ["ipv6_add_addr"], patched=patched)


@checks.proof
def a_vlan_is_linked_without_visiting_the_others(nodes: Nodes, patched: bool) -> None:
    expect_growth(nodes, ["netdev_upper_dev_link"], patched=patched)
