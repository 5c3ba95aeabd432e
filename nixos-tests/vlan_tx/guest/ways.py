"""The ways from the sender to its peer, each with a subnet of its own."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from netproof.guest.system import ip, run
from netproof.guest.waiting import wait_for
from netproof.linux.files import read, write

NIC = "eth1"
DOT1Q, DOT1AD = 0x8100, 0x88A8
PEER_MAC = "52:54:00:12:01:02"
EXAMPLE = Path(__file__).parent.parent / "example/shape-per-cpu.sh"
EXAMPLE_RATE = "8kbit"
# A kernel that has this chooses a socket's queue afresh after that time, and for UDP
# whenever nothing is in flight. Both would race with the checks.
RESELECTION = Path("/proc/sys/net/core/txq_reselection_ms")


class Way(NamedTuple):
    device: str
    subnet: int
    # Protocol and id, outermost first.
    tags: tuple[tuple[int, int], ...] = ()

    @property
    def peer(self) -> str:
        return f"10.0.{self.subnet}.2"


BARE, DEFAULT, QINQ = "bare NIC", "VLAN", "QinQ"
ONE_QDISC, MQ = "VLAN with one qdisc", "multiqueue VLAN"
WAYS = {
    BARE: Way(NIC, 1),
    DEFAULT: Way("plain", 10, ((DOT1Q, 10),)),
    ONE_QDISC: Way("single", 20, ((DOT1Q, 20),)),
    MQ: Way("multi", 30, ((DOT1Q, 30),)),
    QINQ: Way("inner", 41, ((DOT1AD, 40), (DOT1Q, 41))),
}
SHAPED = Way("shaped", 50, ((DOT1Q, 50),))
# Its peer never answers, so a packet to it stays in flight.
DEAD_END = Way("dead-end", 99)


def cpus() -> range:
    return range(os.cpu_count() or 1)


def nic_queue_of(cpu: int) -> int:
    """The reverse of the multiqueue VLAN's map, so that each device's choice can be told apart."""
    return cpus()[-1] - cpu


def _add_vlan(way: Way, options: str = "") -> None:
    lower = NIC
    # The NICs have room for one tag beyond their MTU.
    options += f" mtu {1504 - 4 * len(way.tags)}"
    for position, (protocol, vid) in enumerate(way.tags, 1):
        name = way.device if position == len(way.tags) else f"outer{vid}"
        standard = "802.1ad" if protocol == DOT1AD else "802.1Q"
        ip([f"link add link {lower} name {name} up {options} type vlan proto {standard} id {vid}"])
        lower = name


def _open_nic() -> None:
    for scope in ("all", "default"):
        write(f"/proc/sys/net/ipv6/conf/{scope}/disable_ipv6", "1")
    # QEMU's vmxnet3 would filter and strip an 802.1ad tag as if it were an 802.1Q one.
    run("ethtool", "--offload", NIC, "rxvlan", "off")
    # Some vendors' kernels merge UDP frames by default, and a capture would see only the first.
    run("ethtool", "--offload", NIC, "rx-gro-list", "off")
    ip([f"link set {NIC} promisc on up"])
    operstate = f"/sys/class/net/{NIC}/operstate"
    wait_for(f"{NIC} up", lambda: read(operstate), lambda state: state == "up")


def _set_xps(device: str, queue: int, cpu: int) -> None:
    write(f"/sys/class/net/{device}/queues/tx-{queue}/xps_cpus", f"{1 << cpu:x}")


def _add_dead_end() -> None:
    device = DEAD_END.device
    ip([f"link add {device} up type veth peer name nobody", "link set nobody up"])
    ip([f"address add 10.0.{DEAD_END.subnet}.1/24 dev {device}"])
    write(f"/proc/sys/net/ipv4/neigh/{device}/retrans_time_ms", str(3600 * 1000))


def set_up_peer() -> None:
    _open_nic()
    for way in (*WAYS.values(), SHAPED):
        _add_vlan(way)
        ip([f"address add {way.peer}/24 dev {way.device}"])


def set_up_sender() -> None:
    _open_nic()
    if RESELECTION.exists():
        write(str(RESELECTION), "0")
        _add_dead_end()
    for name, way in WAYS.items():
        _add_vlan(way, f"numtxqueues {len(cpus())}" if name == MQ else "")
    run("tc", "qdisc", "add", "dev", WAYS[ONE_QDISC].device, "root", "pfifo", "limit", "10000")
    multi = WAYS[MQ].device
    run("tc", "qdisc", "add", "dev", multi, "root", "handle", "1:", "mq")
    for cpu in cpus():
        run(
            "tc",
            "qdisc",
            "add",
            "dev",
            multi,
            "parent",
            f"1:{cpu + 1:x}",
            "pfifo",
            "limit",
            "10000",
        )
        _set_xps(multi, cpu, cpu)
        _set_xps(NIC, nic_queue_of(cpu), cpu)
    for way in WAYS.values():
        _address_sender(way)


def _address_sender(way: Way) -> None:
    # Without ARP, only the senders' packets are counted.
    ip(
        [
            f"address add 10.0.{way.subnet}.1/24 dev {way.device}",
            f"neighbour add {way.peer} lladdr {PEER_MAC} dev {way.device}",
        ]
    )


@contextmanager
def shaped_vlan() -> Iterator[None]:
    """The example's VLAN, with fresh counters. Its backlog would drain into later counts."""
    run("bash", str(EXAMPLE), NIC, SHAPED.device, str(SHAPED.subnet), EXAMPLE_RATE)
    _address_sender(SHAPED)
    yield
    ip([f"link delete {SHAPED.device}"])
