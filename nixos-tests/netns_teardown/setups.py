"""Arrangements that the checks and the benchmarks share."""

from functools import cache
from typing import NamedTuple

from netproof.harness.node import Node
from netproof.harness.scenario import Nodes

from .guest import host


class Sizes(NamedTuple):
    few: int
    many: int


@cache
def _sizes_for(dut: Node) -> Sizes:
    # Under KASAN and lockdep, a container takes some twenty times as long.
    is_debug = dut.succeeds(f"test -e {host.ONLY_ON_DEBUG_KERNEL}")
    return Sizes(40, 200) if is_debug else Sizes(100, 1000)


def fleet_sizes(nodes: Nodes) -> Sizes:
    return _sizes_for(nodes["dut"])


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
