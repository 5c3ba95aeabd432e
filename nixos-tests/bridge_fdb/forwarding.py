"""Guards that follow frames across the bridge, by capture on its hosts."""

from functools import cache

from netproof.harness.node import Node
from netproof.harness.scenario import Nodes

from .guest import rig, wire
from .network import FLOODED, ensure_network, flood, receivers

SAMPLE = 50
FLOODER_PORT = wire.PORTS["flooder"]
UNKNOWN = 9_000_000


@cache
def _start_traffic(client: Node) -> list[str]:
    client.call(wire.start_clients)
    return client.call(wire.wait_for_progress)


def _begin(nodes: Nodes) -> None:
    ensure_network(nodes)
    _start_traffic(nodes["client"])
    nodes["dut"].run(f"bridge fdb flush dev {rig.BRIDGE} dynamic")
    _assert_traffic_goes_on(nodes)


def _assert_traffic_goes_on(nodes: Nodes) -> None:
    assert nodes["client"].call(wire.wait_for_progress) == _start_traffic(nodes["client"])


def _assert_reach(nodes: Nodes, expected: dict[tuple[int, int], set[str]]) -> None:
    reached = receivers(nodes, list(expected))
    wrong = {
        each: reached[each[0]] for each, hosts in expected.items() if reached[each[0]] != hosts
    }
    assert not wrong, f"by address number and VLAN, frames wrongly reached: {wrong}"


def _each(numbers: range, hosts: set[str], vid: int = 0) -> dict[tuple[int, int], set[str]]:
    return {(number, vid): hosts for number in numbers[:: max(1, len(numbers) // SAMPLE)]}


def _learn_roam_and_flap(nodes: Nodes, entries: int) -> None:
    _begin(nodes)
    roamed, stayed = range(wire.LOSSLESS), range(wire.LOSSLESS, entries)
    flood(nodes, 0, entries)
    _assert_reach(nodes, _each(range(entries), {"flooder"}) | {(UNKNOWN, 0): FLOODED})

    nodes["server"].call(wire.announce, roamed.start, len(roamed))
    _assert_traffic_goes_on(nodes)
    _assert_reach(nodes, _each(roamed, {"server"}) | _each(stayed, {"flooder"}))

    before = nodes["dut"].call(rig.learnt)
    nodes["dut"].run(f"ip link set {FLOODER_PORT} down; ip link set {FLOODER_PORT} up")
    nodes["dut"].call(wire.wait_until_forwarding, "flooder")
    assert before - nodes["dut"].call(rig.learnt) == len(stayed)
    _assert_reach(nodes, _each(roamed, {"server"}) | _each(stayed, FLOODED))
    _assert_traffic_goes_on(nodes)


def ten_thousand_addresses_are_learnt_roam_and_go(nodes: Nodes) -> None:
    _learn_roam_and_flap(nodes, 2000 if nodes["dut"].is_debug else 10_000)


def a_hundred_thousand_addresses_are_learnt_roam_and_go(nodes: Nodes) -> None:
    _learn_roam_and_flap(nodes, 10_000 if nodes["dut"].is_debug else 100_000)


def deleted_vlans_and_removed_ports_lose_their_addresses(nodes: Nodes) -> None:
    _begin(nodes)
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
    _assert_traffic_goes_on(nodes)


def addresses_over_the_learning_limit_are_flooded(nodes: Nodes) -> None:
    _begin(nodes)
    dut = nodes["dut"]
    flood(nodes, 0, 1000)
    limit = dut.call(rig.learnt)
    dut.call(rig.configure, f"fdb_max_learned {limit}")
    nodes["flooder"].call(wire.announce, 1000, 1000)
    assert dut.call(wire.settled_count) == limit
    _assert_reach(nodes, _each(range(1000), {"flooder"}) | _each(range(1000, 2000), FLOODED))
    dut.call(rig.configure, "fdb_max_learned 0")
    _assert_traffic_goes_on(nodes)


def silent_addresses_age_out_while_traffic_flows(nodes: Nodes) -> None:
    """Comes last of these guards, since it ends the traffic."""
    _begin(nodes)
    dut = nodes["dut"]
    flood(nodes, 0, 2000)
    dut.call(rig.configure, "ageing_time 300")
    # Only the client and the server keep talking. The harness times out a hang.
    while dut.call(wire.settled_count) > 2:
        pass
    _assert_reach(nodes, _each(range(2000), FLOODED))
    _assert_traffic_goes_on(nodes)
    nodes["client"].run("pkill --exact iperf3; pkill --exact netperf")


GUARDS = (
    ten_thousand_addresses_are_learnt_roam_and_go,
    a_hundred_thousand_addresses_are_learnt_roam_and_go,
    deleted_vlans_and_removed_ports_lose_their_addresses,
    addresses_over_the_learning_limit_are_flooded,
    silent_addresses_age_out_while_traffic_flows,
)
