"""Counts and order. Nothing here depends on how fast the machine is."""

from functools import cache
from statistics import median

from netproof.harness.expect import expect
from netproof.harness.node import Node
from netproof.harness.scenario import Checks, Nodes

from . import unchanged
from .guest import barriers, churn, counts, inventory, mass, scans, tangles
from .guest.containers import Kind
from .guest.counts import BY_CLEANUP
from .guest.inventory import SLAB_TOLERANCE
from .setups import ensure_host, fleet_sizes

checks = Checks()

# The patched kernel's slice, for a batch of up to 1,024 namespaces.
SLICE = 16
# Loopback and both ends of the veth.
DEVICES_PER_CONTAINER = 3
ADDRESS_BUCKETS = 256
GRACE_PERIOD = "synchronize_rcu_expedited"

# What a listener on the host hears about a dying container's port, on the stock kernel.
PORT_STORY = [
    "new link down enslaved promiscuous",
    "del ipv6 route /64",
    "del ipv6 route /128",
    "del ipv6 route /8",
    "del ipv6 address /64",
    "new bridge link down enslaved disabled",
    "del bridge neighbour learnt",
    "del ipv4 netconf",
    "del ipv6 netconf",
    "new bridge link down enslaved disabled",
    "del bridge link down enslaved",
    "del bridge neighbour permanent vlan",
    "del bridge neighbour permanent",
    "del link down",
]


@cache
def observed(dut: Node, kind: Kind, count: int) -> mass.Observations:
    return dut.call(mass.tear_down, kind, count)


def assert_nothing_is_left(seen: mass.Observations, kind: Kind, count: int) -> None:
    before, peak, after = seen["before"], seen["peak"], seen["after"]
    ports = count if kind == "container" else 0
    for name in ("host devices", "host conntrack entries"):
        expect(peak[name], ">=", before[name] + ports, name, before, peak)
        expect(after[name], "==", before[name], name, before, after)
    # The survivors' closed connections linger for a while, with them and on the host.
    lingering = {"nf_conntrack": 2 * len(seen["survivors_after"]["connections"])}
    for name in inventory.SLAB_CACHES if kind == "container" else inventory.CACHES_OF_ANY_NAMESPACE:
        growth = peak[name] - before[name]
        expect(growth, ">=", count * (1 - SLAB_TOLERANCE), name, before, peak)
        left = after[name] - before[name] - lingering.get(name, 0)
        expect(left, "<=", growth * SLAB_TOLERANCE, name, before, peak, after)


def assert_survivors_lost_nothing(seen: mass.Observations) -> None:
    before, after = seen["survivors_before"], seen["survivors_after"]
    expect(set(after["connections"]), "==", set(before["connections"]))
    for name in ("neighbours", "routes", "flows"):
        assert before[name], f"the survivors had no {name}"
        assert not (lost := set(before[name]) - set(after[name])), f"lost {name}: {lost}"
    expect(seen["pings_kept"], ">=", seen["peak"]["host conntrack entries"])
    expect(seen["survivors_deletions"], "==", [])


def assert_clean_teardown(nodes: Nodes, kind: Kind, count: int) -> None:
    ensure_host(nodes)
    seen = observed(nodes["dut"], kind, count)
    assert_nothing_is_left(seen, kind, count)
    assert_survivors_lost_nothing(seen)
    if kind == "container":
        stories = [tuple(each) for each in seen["port_stories"]]
        expect(stories, "==", [(PORT_STORY, count)])
        expect(seen["nsids_deleted"], "==", count)


def count_for_few(nodes: Nodes, function: str, condition: str = BY_CLEANUP) -> counts.Count:
    ensure_host(nodes)
    return nodes["dut"].call(
        counts.during_teardown, function, "container", fleet_sizes(nodes).few, condition=condition
    )


def extra_grace_periods(nodes: Nodes, command: str, *, state: str) -> int:
    """Return how many more an ip command takes for a bridge port than for a plain device."""
    ensure_host(nodes)
    dut, waits = nodes["dut"], []
    for master in ("", "master br0"):
        dut.run(f"ip link add port {state} {master} type dummy")
        waits.append(dut.call(counts.during_commands, GRACE_PERIOD, [command]))
        dut.run("ip link delete port 2>/dev/null || true")
    control = ["link add control type dummy", "link delete control"]
    expect(dut.call(counts.during_commands, GRACE_PERIOD, control), ">", 0)
    return waits[1] - waits[0]


@checks.guard
def few_empty_namespaces_end_cleanly(nodes: Nodes) -> None:
    assert_clean_teardown(nodes, "empty", fleet_sizes(nodes).few)


@checks.guard
def few_containers_end_cleanly(nodes: Nodes) -> None:
    assert_clean_teardown(nodes, "container", fleet_sizes(nodes).few)


@checks.proof
def conntrack_is_walked_once_per_batch(nodes: Nodes, patched: bool) -> None:
    few = fleet_sizes(nodes).few
    walks = count_for_few(nodes, "nf_ct_iterate_cleanup")
    if patched:
        # An entry that a packet still holds costs another walk.
        expect(walks["calls"], ">", 0, walks)
        expect(walks["calls"], "<=", 2 * walks["batches"], walks)
        expect(2 * walks["batches"], "<", few / 2, walks)
    else:
        expect(walks["calls"], ">=", few, walks)


@checks.proof
def ports_start_no_masquerade_walk(nodes: Nodes, patched: bool) -> None:
    walks = count_for_few(nodes, "iterate_cleanup_work", condition="")
    # Stock drops a request for a walk while more than 16 are waiting.
    if patched:
        expect(walks["calls"], "==", 0, walks)
    else:
        expect(walks["calls"], ">", 16, walks)


@checks.proof
def a_device_visits_only_its_own_ipv6_routes(nodes: Nodes, patched: bool) -> None:
    few = fleet_sizes(nodes).few
    visits = count_for_few(nodes, "fib6_ifdown")
    # A container and its port have about a dozen routes.
    if patched:
        expect(visits["calls"], ">=", few, visits)
        expect(visits["calls"], "<=", 15 * few, visits)
    else:
        expect(visits["calls"], ">", few**2, visits)


@checks.proof
def a_port_leaves_the_other_ports_alone(nodes: Nodes, patched: bool) -> None:
    restarts = count_for_few(nodes, "br_multicast_enable_port")["calls"]
    if patched:
        expect(restarts, "==", 0)
    else:
        expect(restarts, ">", 10 * fleet_sizes(nodes).few)
    commands = ["link add control up master br0 type dummy", "link delete control"]
    expect(nodes["dut"].call(counts.during_commands, "br_multicast_enable_port", commands), ">", 0)


@checks.proof
def a_new_port_leaves_the_other_ports_alone(nodes: Nodes, patched: bool) -> None:
    ports, options = 20, ("", "mcast_querier 1", "stp_state 1")
    seen = [nodes["dut"].call(counts.restarts_for_a_new_port, ports, each) for each in options]
    expect(seen, "==", [1 if patched else ports + 1, ports + 1, ports + 1], options)


@checks.proof
def vrfs_and_tunnels_wait_for_no_slow_grace_period(nodes: Nodes, patched: bool) -> None:
    seen = nodes["dut"].call(counts.slow_grace_periods)
    expect(seen, "==", dict.fromkeys(seen, 0) if patched else {"VRF": 2, "VXLAN": 1})


@checks.proof
def closing_a_port_waits_for_no_vlans(nodes: Nodes, patched: bool) -> None:
    extra = extra_grace_periods(nodes, "link set port down", state="up")
    expect(extra, "==", 0 if patched else 1)


@checks.proof
def deleting_a_port_waits_once(nodes: Nodes, patched: bool) -> None:
    extra = extra_grace_periods(nodes, "link delete port", state="down")
    expect(extra, "==", 1 if patched else 2)


@checks.proof
def a_container_costs_one_grace_period(nodes: Nodes, patched: bool) -> None:
    few = fleet_sizes(nodes).few
    waits = count_for_few(nodes, GRACE_PERIOD)
    # Later kernels close a port without a wait for its VLANs.
    on_stock = few * (2 if nodes["dut"].linux > (6, 12) else 3)
    if patched:
        expect(waits["calls"], ">=", few, waits)
        expect(waits["calls"], "<", 2 * few, waits)
    else:
        expect(waits["calls"], ">=", on_stock, waits)


@checks.proof
def nsids_are_not_searched_per_namespace(nodes: Nodes, patched: bool) -> None:
    """The host has an id for each living container, and net_eq_idr() compares one."""
    few = fleet_sizes(nodes).few
    ensure_host(nodes)
    dut = nodes["dut"]
    compared = dut.call(
        counts.during_teardown, "net_eq_idr", "empty", few, condition=BY_CLEANUP, living=few
    )
    if patched:
        expect(compared["calls"], "<", few, compared)
    else:
        expect(compared["calls"], ">=", few**2, compared)
    commands = ["link add control type veth peer name control netns 1", "link delete control"]
    expect(dut.call(counts.during_commands, "net_eq_idr", commands), ">", 0)


@checks.proof
def empty_address_buckets_are_not_locked(nodes: Nodes, patched: bool) -> None:
    locks = nodes["dut"].call(counts.locks_to_close_loopback)
    if patched:
        expect(locks, ">", 0)
        expect(locks, "<", ADDRESS_BUCKETS)
    else:
        expect(locks, ">", ADDRESS_BUCKETS)


@checks.guard
def dead_namespaces_send_no_uevents(nodes: Nodes) -> None:
    """netdev_uevent() fills in a device's uevent, unless that is suppressed."""
    dut = nodes["dut"]
    built = dut.call(counts.during_teardown, "netdev_uevent", "empty", fleet_sizes(nodes).few)
    expect(built["calls"], "==", 0, built)
    dut.run("ip link add control type bridge")
    expect(dut.call(counts.during_commands, "netdev_uevent", ["link delete control"]), ">", 0)


@checks.guard
def many_empty_namespaces_end_cleanly(nodes: Nodes) -> None:
    assert_clean_teardown(nodes, "empty", fleet_sizes(nodes).many)


@checks.guard
def many_containers_end_cleanly(nodes: Nodes) -> None:
    assert_clean_teardown(nodes, "container", fleet_sizes(nodes).many)


@checks.proof
def rtnl_is_released_between_slices(nodes: Nodes, patched: bool) -> None:
    many = fleet_sizes(nodes).many
    ensure_host(nodes)
    seen = observed(nodes["dut"], "container", many)
    devices = seen["most_devices_in_one_hold"]
    if patched:
        expect(devices, "==", DEVICES_PER_CONTAINER * SLICE)
        # A start takes RTNL some twenty times, so it needs more slices than that.
        if many >= 50 * SLICE:
            expect(seen["started_in_between"], ">", 0, "no container started during the teardown")
    else:
        expect(devices, ">=", many)


@checks.guard
def the_backlog_stays_bounded_under_churn(nodes: Nodes) -> None:
    few, many = fleet_sizes(nodes)
    ensure_host(nodes)
    cases: tuple[tuple[Kind, int], ...] = ("empty", 2 * many), ("container", 3 * few)
    for kind, count in cases:
        backlog = nodes["dut"].call(churn.churn, kind, count)["largest_backlog"]
        expect(backlog, ">", 0, kind, count)
        expect(backlog, "<=", count / 3, kind, count)


for guard in unchanged.GUARDS:
    checks.guard(guard)


@checks.guard
def tangled_namespaces_end_cleanly(nodes: Nodes) -> None:
    ensure_host(nodes)
    seen = nodes["dut"].call(tangles.untangle, 3 * SLICE)
    expect(seen["devices_made"], "==", 7 * 3 * SLICE, seen)
    expect(seen["devices_unregistered"], "==", seen["devices_made"], seen)
    expect(seen["nic_returned"], "==", True, seen)


checks.use_instruction_clock("dut")


def assert_scan(cost: scans.Cost, *, skipped: bool) -> None:
    expect(cost["control"], ">", 0, cost)
    ratio = cost["loaded"] / cost["control"]
    # The trace counts whole microseconds, and the control takes only two or three.
    if skipped:
        expect(ratio, "<", 5, cost)
    else:
        expect(ratio, ">", 15, cost)


@cache
def neighbour_flush(dut: Node) -> scans.Cost:
    """The table never shrinks, so a second control would scan the first one's buckets."""
    return dut.call(scans.neighbour_flush, 5000)


@checks.proof
def a_device_visits_only_its_own_neighbours(nodes: Nodes, patched: bool) -> None:
    assert_scan(neighbour_flush(nodes["dut"]), skipped=patched)


@checks.proof
def a_device_without_vlans_skips_the_vlan_walk(nodes: Nodes, patched: bool) -> None:
    assert_scan(nodes["dut"].call(scans.vlan_walk), skipped=patched)


@checks.proof
def a_request_waits_for_no_tick(nodes: Nodes, patched: bool) -> None:
    ensure_host(nodes)
    requests = 9
    for name, ticks in nodes["dut"].call(barriers.ticks_waited, requests).items():
        expect(len(ticks), ">=", requests, name, "the barrier is gone")
        if not patched:
            expect(median(ticks), ">=", 1, name, ticks)
        # Under KASAN the callbacks themselves take a tick.
        elif not nodes["dut"].is_debug:
            expect(median(ticks), "==", 0, name, ticks)


@checks.proof
def a_sysctl_search_reads_no_whole_names(nodes: Nodes, patched: bool) -> None:
    cost = nodes["dut"].call(scans.sysctl_searches)
    instructions = round((cost["loaded"] - cost["control"]) * 1e9)
    # Each of at least five names on the way has eleven more letters.
    expect(instructions, "<" if patched else ">", 55, cost)
