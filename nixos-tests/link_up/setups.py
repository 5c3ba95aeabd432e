"""Arrangements that the checks and the benchmarks share."""

from netproof.harness.scenario import Nodes

from .guest import networkd, vlans
from .guest.linkwatch import NIC

HISTORIES: tuple[networkd.History, ...] = ("unopened since boot", "just probed", "reopened")


def start_dhcp_server(nodes: Nodes) -> None:
    """The server, its address and the client's lease go when the step ends."""
    dut, peer = nodes["dut"], nodes["peer"]
    flush = f"ip -4 address flush dev {NIC}"
    dut.set_link(NIC, up=True)
    dut.run(flush, undo=flush)
    pid = peer.call(networkd.start_server)
    peer.run(f"kill -0 {pid}", undo=f"kill -KILL {pid}; {flush}")


def add_vlans(nodes: Nodes, count: int) -> None:
    """Give the NIC of the device under test VLANs 1 to `count`, until the step ends."""
    dut = nodes["dut"]
    # IPv6 goes first, a link at a time, or stock would hold RTNL for all its walks of the routes.
    remove = f"""
    if [[ -e /sys/class/net/{NIC}.1 ]]; then
      for vlan in /proc/sys/net/ipv6/conf/{NIC}.*; do echo 1 >$vlan/disable_ipv6; done
      ip link delete group {vlans.GROUP}
    fi
    """
    dut.set_link(NIC, up=True)
    dut.run(f"ip link set {NIC} up", undo=remove)
    dut.call(vlans.add, NIC, count)
