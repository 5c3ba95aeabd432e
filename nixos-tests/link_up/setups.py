"""Arrangements that the checks and the benchmarks share."""

from collections.abc import Iterator
from contextlib import contextmanager

from netproof.harness.scenario import Nodes

from .guest import networkd, vlans
from .guest.linkwatch import NIC

HISTORIES: tuple[networkd.History, ...] = ("unopened since boot", "just probed", "reopened")


@contextmanager
def dhcp_server(nodes: Nodes) -> Iterator[None]:
    pid = nodes["peer"].call(networkd.start_server)
    try:
        yield
    except AssertionError:
        # After any other failure the guest may not answer, and the run ends anyway.
        nodes["peer"].run(f"kill {pid}")
        raise
    nodes["peer"].run(f"kill {pid}")


def ensure_vlans(nodes: Nodes, count: int) -> None:
    """Give the NIC of the device under test exactly VLANs 1 to `count`."""
    dut = nodes["dut"]
    present = int(dut.run(f"ls /sys/class/net | grep -c '^{NIC}\\.' || true"))
    if present == count:
        return
    if present:
        dut.call(vlans.remove_all)
    dut.run(f"ip link set {NIC} up")
    dut.call(vlans.add, NIC, count)
