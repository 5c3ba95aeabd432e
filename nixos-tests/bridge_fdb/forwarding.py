"""Guards that follow frames across the bridge, by capture on its hosts."""

from netproof.guest.waiting import wait_for
from netproof.harness.expect import expect
from netproof.harness.scenario import Nodes

from .guest import rig, wire
from .network import FLOODED, ensure_network, flood, forget_addresses, receivers

SAMPLE = 50
FLOODER_PORT = wire.PORTS["flooder"]
UNKNOWN = 9_000_000


def _start_traffic(nodes: Nodes) -> list[str]:
    client = nodes["client"]
    nodes["server"].call(wire.wait_until_iperf_is_free)
    pids = " ".join(map(str, client.call(wire.start_clients)))
    # The qdisc goes first, or it would take the clients' last segments with it.
    stop = f"tc qdisc delete dev {wire.NIC} root; kill -KILL {pids} || true"
    client.run(f"kill -0 {pids}", undo=stop)
    return client.call(wire.wait_for_progress)


def _begin(nodes: Nodes) -> list[str]:
    """Return the clients' connections, which have to last until the step ends."""
    ensure_network(nodes)
    connections = _start_traffic(nodes)
    forget_addresses(nodes)
    _assert_traffic_goes_on(nodes, connections)
    return connections


def _configure(nodes: Nodes, option: str, value: int, *, usual: int) -> None:
    command = f"ip link set {rig.BRIDGE} type bridge {option}"
    nodes["dut"].run(f"{command} {value}", undo=f"{command} {usual}")


def _assert_traffic_goes_on(nodes: Nodes, connections: list[str]) -> None:
    expect(nodes["client"].call(wire.wait_for_progress), "==", connections)


def _assert_reach(nodes: Nodes, expected: dict[tuple[int, int], set[str]]) -> None:
    reached = receivers(nodes, list(expected))
    wrong = [
        f"address {number}, VLAN {vid}: wanted {sorted(hosts)}, but saw {sorted(reached[number])}"
        for (number, vid), hosts in expected.items()
        if reached[number] != hosts
    ]
    assert not wrong, "\n".join(["frames reached the wrong hosts", *wrong])


def _each(numbers: range, hosts: set[str], vid: int = 0) -> dict[tuple[int, int], set[str]]:
    return {(number, vid): hosts for number in numbers[:: max(1, len(numbers) // SAMPLE)]}


def _learn_roam_and_flap(nodes: Nodes, entries: int) -> None:
    connections = _begin(nodes)
    roamed, stayed = range(wire.LOSSLESS), range(wire.LOSSLESS, entries)
    flood(nodes, 0, entries)
    _assert_reach(nodes, _each(range(entries), {"flooder"}) | {(UNKNOWN, 0): FLOODED})

    nodes["server"].call(wire.announce, roamed.start, len(roamed))
    _assert_traffic_goes_on(nodes, connections)
    _assert_reach(nodes, _each(roamed, {"server"}) | _each(stayed, {"flooder"}))

    before = nodes["dut"].call(rig.learnt)
    nodes["dut"].run(f"ip link set {FLOODER_PORT} down; ip link set {FLOODER_PORT} up")
    nodes["dut"].call(wire.wait_until_forwarding, "flooder")
    expect(before - nodes["dut"].call(rig.learnt), "==", len(stayed))
    _assert_reach(nodes, _each(roamed, {"server"}) | _each(stayed, FLOODED))
    _assert_traffic_goes_on(nodes, connections)


def ten_thousand_addresses_are_learnt_roam_and_go(nodes: Nodes) -> None:
    _learn_roam_and_flap(nodes, 2000 if nodes["dut"].is_debug else 10_000)


def a_hundred_thousand_addresses_are_learnt_roam_and_go(nodes: Nodes) -> None:
    _learn_roam_and_flap(nodes, 10_000 if nodes["dut"].is_debug else 100_000)


def deleted_vlans_and_removed_ports_lose_their_addresses(nodes: Nodes) -> None:
    connections = _begin(nodes)
    dut, first, last = nodes["dut"], wire.VLANS[0], wire.VLANS[-1]
    kept, doomed = (range(1000), first), (range(1000, 2000), first + 1)
    for numbers, vid in (kept, doomed):
        flood(nodes, numbers.start, len(numbers), vid)
    vlans = f"dev {FLOODER_PORT} vid {first + 1}-{last}"
    dut.run(f"bridge vlan delete {vlans}; bridge vlan add {vlans}")
    gone = _each(doomed[0], FLOODED, doomed[1])
    _assert_reach(nodes, _each(kept[0], {"flooder"}, kept[1]) | gone)

    dut.run(f"ip link set {FLOODER_PORT} nomaster")
    dut.call(wire.join, "flooder")
    _assert_reach(nodes, _each(kept[0], FLOODED, kept[1]))
    _assert_traffic_goes_on(nodes, connections)


def addresses_over_the_learning_limit_are_flooded(nodes: Nodes) -> None:
    connections = _begin(nodes)
    dut = nodes["dut"]
    flood(nodes, 0, 1000)
    limit = dut.call(rig.learnt)
    _configure(nodes, "fdb_max_learned", limit, usual=0)
    nodes["flooder"].call(wire.announce, 1000, 1000)
    expect(dut.call(wire.settled_count), "==", limit)
    _assert_reach(nodes, _each(range(1000), {"flooder"}) | _each(range(1000, 2000), FLOODED))
    dut.call(rig.configure, "fdb_max_learned 0")
    _assert_traffic_goes_on(nodes, connections)


def silent_addresses_age_out_while_traffic_flows(nodes: Nodes) -> None:
    connections = _begin(nodes)
    dut = nodes["dut"]
    flood(nodes, 0, 2000)
    _configure(nodes, "ageing_time", 300, usual=rig.NEVER * 100)
    wait_for(
        "at most 2 entries, the client's and the server's",
        lambda: dut.call(wire.settled_count),
        lambda count: count <= 2,
    )
    _assert_reach(nodes, _each(range(2000), FLOODED))
    _assert_traffic_goes_on(nodes, connections)


GUARDS = (
    ten_thousand_addresses_are_learnt_roam_and_go,
    a_hundred_thousand_addresses_are_learnt_roam_and_go,
    deleted_vlans_and_removed_ports_lose_their_addresses,
    addresses_over_the_learning_limit_are_flooded,
    silent_addresses_age_out_while_traffic_flows,
)
