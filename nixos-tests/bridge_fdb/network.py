"""The bridge node and its three hosts, as checks and benchmarks drive them."""

from netproof.guest import capture
from netproof.harness.scenario import Nodes

from .guest import rig, wire

# The client sends the probes, and these two capture.
WATCHERS = ("flooder", "server")
FLOODED = set(WATCHERS)
_FRUITLESS_FLOODS = 5


def ensure_network(nodes: Nodes) -> None:
    if nodes["dut"].succeeds(f"test -e /sys/class/net/{rig.BRIDGE}"):
        return
    for host in wire.PORTS:
        nodes[host].call(wire.set_up_host, host)
    nodes["dut"].call(wire.set_up_bridge)
    nodes["server"].run("iperf3 --server --daemon; netserver >&2")


def forget_addresses(nodes: Nodes) -> None:
    """Empty the table now, and again when the step ends."""
    flush = f"bridge fdb flush dev {rig.BRIDGE} dynamic"
    nodes["dut"].run(flush, undo=flush)


def flood(nodes: Nodes, first: int, count: int, vid: int = 0) -> None:
    """Have the bridge learn fresh addresses on the flooder's port."""
    learnt = [nodes["dut"].call(wire.settled_count)]
    wanted = learnt[0] + count
    # An overloaded hub or NIC loses frames, and a host would send again too.
    while learnt[-1] < wanted:
        assert learnt.count(learnt[-1]) <= _FRUITLESS_FLOODS, f"learnt {learnt}, not {wanted}"
        nodes["flooder"].call(wire.announce, first, count, vid)
        learnt.append(nodes["dut"].call(wire.settled_count))


def receivers(
    nodes: Nodes, targets: list[tuple[int, int]], watchers: tuple[str, ...] = WATCHERS
) -> dict[int, set[str]]:
    """Return the hosts that a frame to each numbered address reaches."""
    for host in watchers:
        nodes[host].call(capture.start, wire.NIC)
    nodes["client"].call(wire.probe, targets)
    reached: dict[int, set[str]] = {number: set() for number, _ in targets}
    for host in watchers:
        for frame in nodes[host].call(capture.finish):
            reached[int(frame["text"])].add(host)
    return reached
