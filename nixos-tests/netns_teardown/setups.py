"""Arrangements that the checks and the benchmarks share."""

from typing import NamedTuple

from netproof.harness.scenario import Nodes

from .guest import host


class Sizes(NamedTuple):
    few: int
    many: int


def fleet_sizes(nodes: Nodes) -> Sizes:
    # Under KASAN and lockdep, a container takes some twenty times as long.
    return Sizes(40, 200) if nodes["dut"].is_debug else Sizes(100, 1000)


def ensure_host(nodes: Nodes) -> None:
    """Set up the container host, and its peer: the other node, or else a namespace."""
    dut = nodes["dut"]
    if dut.succeeds(f"test -e /sys/class/net/{host.BRIDGES[0].name}"):
        return
    if "peer" not in nodes:
        dut.call(host.set_up_with_peer_inside)
        return
    nodes["peer"].call(host.set_up_peer)
    nodes["peer"].run("iperf3 --server --daemon; netserver >&2")
    dut.call(host.set_up)
