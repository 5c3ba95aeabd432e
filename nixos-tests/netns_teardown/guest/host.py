"""The container host: two bridges behind NAT, and the peer outside."""

from typing import NamedTuple

from netproof.guest.system import ip, run
from netproof.guest.waiting import PATIENCE_SECONDS
from netproof.linux.files import write
from netproof.linux.namespaces import ROOT_NAMESPACE, network_namespace

NIC = "eth1"
UPLINK, PEER = "192.168.1.1", "192.168.1.2"
# A link that bystanders change in order to take RTNL.
SPARE_LINK = 20
# On the host's conntrack entries for pings, which outlive the containers that sent them.
PING_MARK = 1
# Longer than any run, so that an entry that is gone was deleted.
ENTRY_SECONDS = "36000"
# On a starved emulator, stock holds RTNL for minutes in a teardown.
TEARDOWN_SECONDS = 2 * PATIENCE_SECONDS


class Bridge(NamedTuple):
    ifindex: int
    name: str
    ipv4_prefix: str
    ipv6_prefix: str

    @property
    def ipv4_gateway(self) -> str:
        return f"{self.ipv4_prefix}.0.1"

    @property
    def ipv6_gateway(self) -> str:
        return f"{self.ipv6_prefix}::1"


# A bridge holds 1,023 ports.
BRIDGES = (Bridge(10, "br0", "10.10", "fd00:10"), Bridge(11, "br1", "10.11", "fd00:11"))

# No timer may announce a port, or age its address out, in the middle of a run.
_QUIET_BRIDGE = f"type bridge forward_delay 0 ageing_time {ENTRY_SECONDS}00"

_RULES = f"""
table ip host {{
    chain postrouting {{
        type nat hook postrouting priority srcnat
        ip protocol icmp ct mark set {PING_MARK}
        oifname {NIC} masquerade
    }}
}}
"""


def sysctl(name: str, value: str) -> None:
    write(f"/proc/sys/{name.replace('.', '/')}", value)


def configure_namespace() -> None:
    """Keep IPv6's timers from adding traffic and events at moments of their own."""
    sysctl("net.ipv6.conf.default.accept_dad", "0")
    sysctl("net.ipv6.conf.default.router_solicitations", "0")
    sysctl("net.netfilter.nf_conntrack_icmp_timeout", ENTRY_SECONDS)
    sysctl("net.netfilter.nf_conntrack_icmpv6_timeout", ENTRY_SECONDS)


def open_uplink() -> None:
    ip([f"address add {UPLINK}/24 dev {NIC}", f"link set {NIC} up"])


def set_up() -> None:
    with network_namespace(ROOT_NAMESPACE):
        # The neighbour tables are shared by all namespaces, and hold 1,024 entries.
        for family in ("ipv4", "ipv6"):
            for threshold in (1, 2, 3):
                sysctl(f"net.{family}.neigh.default.gc_thresh{threshold}", str(32768 * threshold))
    # Each port logs several lines at the info level, and the serial console is slow.
    sysctl("kernel.printk", "6")
    # On a starved emulator, stock can keep a task waiting for RTNL past the usual 120 s.
    sysctl("kernel.hung_task_timeout_secs", "600")
    configure_namespace()
    sysctl("net.ipv4.ip_forward", "1")

    open_uplink()
    commands = [f"link add spare index {SPARE_LINK} type bridge"]
    for bridge in BRIDGES:
        # Without an address of its own, a bridge takes a port's and changes it when that leaves.
        mac = f"02:00:00:00:00:{bridge.ifindex:02x}"
        commands += [
            f"link add {bridge.name} index {bridge.ifindex} address {mac} up {_QUIET_BRIDGE}",
            f"address add {bridge.ipv4_gateway}/16 dev {bridge.name}",
            f"address add {bridge.ipv6_gateway}/64 dev {bridge.name} nodad",
        ]
    ip(commands)
    run("nft", _RULES)


def set_up_peer() -> None:
    """The peer has no route to the containers, so its answers show that NAT works."""
    ip([f"address add {PEER}/24 dev {NIC}", f"link set {NIC} up"])


def set_up_with_peer_inside() -> None:
    """For a guest that runs alone: the root namespace stands in for the peer."""
    ip([f"link set {NIC} name unused", f"link add {NIC} type veth peer name {NIC} netns 1"])
    with network_namespace(ROOT_NAMESPACE):
        set_up_peer()
    set_up()
