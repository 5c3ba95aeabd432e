"""What a worker can do. All workers use the same few names, so that they collide."""

import os
import random
import socket
import struct
import subprocess
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing, suppress

from netproof.guest.system import ip, open_tap, run
from netproof.linux.files import read, write
from netproof.linux.namespaces import OWN_NAMESPACE, network_namespace
from netproof.linux.rtnetlink import Links

from . import faults, tools

BRIDGES = ("br0", "br1")
# With both ends of the veth on one bridge, a broadcast circles for ever and starves the workers.
SHARED_PORTS = ("dummy0", "dummy1", "veth0", "bond0")
LOWERS = (*SHARED_PORTS, "veth1")
MODULES = ("dummy", "bonding")
VLANS = range(1, 9)
ADDRESSES = 300
STEPS = 12
RULES = """
table inet stress {
    chain postrouting {
        type nat hook postrouting priority srcnat
        masquerade
    }
}
"""


def set_up() -> None:
    tools.install()
    write("/proc/sys/net/ipv4/ip_forward", "1")
    write("/proc/sys/net/ipv6/conf/default/accept_dad", "0")
    options = "forward_delay 0 vlan_filtering 1 ageing_time 50"
    ip(f"link add {bridge} up type bridge {options}" for bridge in BRIDGES)
    ip(["address add 10.0.0.1/16 dev br0", "address add fd00::1/64 dev br0"])
    run("nft", RULES)
    run("modprobe", "--all", *MODULES)
    # Otherwise each mention of a missing device runs modprobe twice, and little else gets done.
    write("/proc/sys/kernel/modprobe", "\n")


def tear_down() -> None:
    ip(f"link delete {bridge}" for bridge in BRIDGES)
    run("nft", "flush ruleset")


class Worker:
    def __init__(self, dice: random.Random) -> None:
        self.dice = dice
        self._tap_names = [f"tap{os.getpid()}{letter}" for letter in "ab"]
        self.taps = [open_tap(name) for name in self._tap_names]

    def is_unlucky(self) -> bool:
        return self.dice.random() < 1 / 3

    def device(self) -> str:
        return self.dice.choice(LOWERS)

    def port(self) -> str:
        """One of any worker's taps, or a shared device."""
        taps = [name for _, name in socket.if_nameindex() if name.startswith("tap")]
        return self.dice.choice(SHARED_PORTS) if self.dice.random() < 0.3 else self.pick(taps)

    def pick(self, names: list[str]) -> str:
        """Takes the same from the dice however many names there are."""
        return sorted(names)[int(self.dice.random() * len(names))]

    def batch(self, tool: str, commands: Iterable[str]) -> None:
        """Run commands, any of which may fail."""
        script = "".join(f"{each}\n" for each in commands)
        tools.run_batch(tool, script, afflicted=self.is_unlucky())

    def some(self, tool: str, *choices: Callable[[], str]) -> None:
        self.batch(tool, [self.dice.choice(choices)() for _ in range(STEPS)])

    def join_taps(self) -> None:
        names = self._tap_names
        self.batch("ip", [f"link set {name} master br0 up" for name in names])
        self.batch("bridge", [f"vlan add dev {name} vid 2-{VLANS[-1]}" for name in names])


def make_devices(worker: Worker) -> None:
    commands = [
        "link add dummy0 up numtxqueues 2 type dummy",
        "link add dummy1 up type dummy",
        "link add veth0 up type veth peer name veth1",
        "link set veth1 up",
        "link add bond0 up type bond",
    ]
    worker.batch("ip", [f"link delete {worker.device()}", *commands])


def change_ports(worker: Worker) -> None:
    dice = worker.dice
    worker.some(
        "ip",
        lambda: f"link set {worker.port()} master {dice.choice(BRIDGES)} up",
        lambda: f"link set {worker.port()} nomaster",
        lambda: f"link set {worker.port()} down",
        lambda: f"link set {dice.choice(BRIDGES)} type bridge stp_state {dice.randrange(5) // 4}",
        lambda: f"link set br0 type bridge fdb_max_learned {dice.choice((0, 0, 100))}",
    )


def change_entries(worker: Worker) -> None:
    dice = worker.dice

    def entry() -> str:
        return f"06:00:00:00:00:{dice.randrange(256):02x} dev {worker.port()} master"

    worker.some(
        "bridge",
        lambda: f"vlan {dice.choice(('add', 'delete'))} dev {worker.port()} vid 2-{VLANS[-1]}",
        lambda: f"fdb replace {entry()} {dice.choice(('static', 'extern_learn', 'dynamic'))}",
        lambda: f"fdb delete {entry()}",
        lambda: f"fdb flush dev br0 brport {worker.port()}",
        lambda: "fdb flush dev br0 dynamic",
        lambda: "fdb show",
    )


def roam(worker: Worker) -> None:
    worker.join_taps()
    with faults.afflicted(worker.is_unlucky()):
        for _ in range(ADDRESSES):
            number = worker.dice.randrange(ADDRESSES)
            address = struct.pack("!HI", 0x0600, number)
            tag = struct.pack("!HHH", 0x8100, VLANS[number % len(VLANS)], 0x88B5)
            with suppress(OSError):
                os.write(worker.dice.choice(worker.taps), (address * 2 + tag).ljust(64, b"\0"))


def _add_vlans(worker: Worker, lower: str, vids: list[int]) -> None:
    commands = []
    for vid in vids:
        name = f"{lower}.{vid}"
        commands += [
            f"link add {name} link {lower} up numtxqueues {vid % 2 + 1} type vlan id {vid}",
            f"address replace 10.{vid}.0.1/24 dev {name}",
            f"neighbour replace 10.{vid}.0.2 lladdr 02:00:00:00:00:{vid:02x} dev {name}",
            f"route replace fd00:{vid}::/64 dev {name}",
        ]
    worker.batch("ip", commands)


def use_vlans(worker: Worker) -> None:
    lower, vids = worker.device(), worker.dice.sample(VLANS, 4)
    _add_vlans(worker, lower, vids)
    _send(worker, [f"10.{vid}.0.2" for vid in VLANS])
    worker.batch(
        "ip",
        [
            f"link set {lower}.{vids[0]} type vlan reorder_hdr {worker.dice.choice(('on', 'off'))}",
            f"link set {lower} address 02:00:00:00:01:{vids[1]:02x} mtu {1400 + vids[1]}",
            f"link delete {lower}.{vids[2]}",
            f"link delete {lower}.{vids[3]}",
        ],
    )


def change_routes(worker: Worker) -> None:
    """They share prefixes, and go with the VLANs and addresses that other workers take away."""
    dice, lower = worker.dice, worker.device()

    def hop(family: int) -> str:
        vid = dice.choice(VLANS)
        return f"via {f'10.{vid}.0.2' if family == 4 else 'fe80::2'} dev {lower}.{vid} onlink"

    def route(prefix: str) -> str:
        verb = dice.choice(("append", "append", "replace", "delete"))
        return f"route {verb} {prefix} table {dice.choice(('main', 1))} metric {dice.choice(VLANS)}"

    _add_vlans(worker, lower, dice.sample(VLANS, 4))
    worker.some(
        "ip",
        lambda: f"{route('172.16.0.0/24')} {hop(4)}",
        lambda: f"{route('172.16.0.0/25')} nexthop {hop(4)} nexthop {hop(4)}",
        lambda: f"{route('172.16.0.0/24')} nhid 1",
        lambda: f"{route('fe80::/64')} dev {lower}.{dice.choice(VLANS)}",
        lambda: f"{route('fe80::/64')} nexthop {hop(6)} nexthop {hop(6)}",
        lambda: f"nexthop replace id 1 {hop(4)}",
    )
    worker.batch("ip", [f"link set {lower} down", f"link set {lower} up"])


def use_a_vtep(worker: Worker) -> None:
    """Its table is long enough for a dump to pause, while other workers change or delete it."""
    dice = worker.dice
    worker.batch(
        "ip",
        [
            *(["link delete vtep"] if worker.is_unlucky() else []),
            "link add vtep up type vxlan id 9 dstport 4789 remote 10.0.9.9",
            "address replace 10.30.0.1/24 dev vtep",
            "neighbour replace 10.30.0.2 lladdr 06:00:00:00:00:01 dev vtep",
        ],
    )

    def entry() -> str:
        mac = (0x0600 << 32 | dice.randrange(3 * ADDRESSES)).to_bytes(6).hex(":")
        return f"{mac} dev vtep self dst 10.0.9.9"

    changes = [f"fdb replace {entry()}" for _ in range(ADDRESSES)]
    changes += [f"fdb delete {entry()}" for _ in range(STEPS)]
    flood = f"00:00:00:00:00:00 dev vtep self dst 10.0.9.{dice.choice(VLANS)}"
    worker.batch(
        "bridge", [*changes, f"fdb {dice.choice(('append', 'delete'))} {flood}", "fdb show"]
    )
    _send(worker, ["10.30.0.2"])


def flap(worker: Worker) -> None:
    dice = worker.dice
    worker.some(
        "ip",
        lambda: f"link set dummy{dice.randrange(2)} carrier {dice.choice(('on', 'off'))}",
        lambda: f"link set {worker.device()} {dice.choice(('up', 'up', 'down'))}",
    )


def start_and_end_containers(worker: Worker) -> None:
    home = f"/proc/{os.getppid()}/ns/net"
    with ExitStack() as fleet:
        # Now and then, more than one slice of them.
        for _ in range(worker.dice.choice((1, 2, 3, 18))):
            with network_namespace(home):
                with faults.afflicted(worker.is_unlucky()):
                    os.unshare(os.CLONE_NEWNET)
                fleet.enter_context(open(OWN_NAMESPACE))
                if worker.dice.random() < 0.5:
                    _connect(worker)


def _connect(worker: Worker) -> None:
    number, host = worker.dice.randrange(2, 250), os.getppid()
    worker.batch(
        "ip",
        [
            f"link add eth0 up type veth peer name port{number} netns {host}",
            f"address add 10.0.0.{number}/16 dev eth0",
            f"address add fd00::{number}/64 dev eth0 nodad",
            "route add default via 10.0.0.1",
        ],
    )
    with network_namespace(f"/proc/{host}/ns/net"):
        worker.batch("ip", [f"link set port{number} master br0 up"])
    _send(worker, [f"10.{vid}.0.2" for vid in VLANS])


def move_devices(worker: Worker) -> None:
    """Devices that are in use go to a namespace of their own, where some are deleted."""
    number = worker.dice.randrange(1, 4)
    with network_namespace(OWN_NAMESPACE):
        os.unshare(os.CLONE_NEWNET)
        elsewhere = os.open(OWN_NAMESPACE, os.O_RDONLY)
    names = [f"{kind}{number}" for kind in ("pod", "vxlan", "macvlan")]
    pod, vxlan, macvlan = names
    worker.batch(
        "ip",
        [
            f"link add vrf{number} up type vrf table {number}",
            f"link add {pod} up type veth peer name host{number}",
            f"link set host{number} master br0 up",
            f"link add {vxlan} up master vrf{number} type vxlan id 1 dstport 479{number}",
            f"link add {macvlan} up link {worker.device()} type macvlan",
            *(
                f"address add 10.{each}.{number}.1/24 dev {name}"
                for each, name in enumerate(names, 20)
            ),
        ],
    )
    _send(worker, [f"10.{each}.{number}.2" for each in (20, 21, 22)])
    for name in names:
        with suppress(OSError), closing(Links()) as links:
            links.move(socket.if_nametoindex(name), elsewhere, name)
    worker.batch("ip", [f"link delete host{number}", f"link delete vrf{number}"])
    os.close(elsewhere)


def _send(worker: Worker, addresses: list[str]) -> None:
    with faults.afflicted(worker.is_unlucky()):
        for address in addresses:
            with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as sender:
                sender.connect((address, 9))
                for _ in range(5):
                    sender.send(b"stress", socket.MSG_DONTWAIT)


def overflow_a_socket(worker: Worker) -> None:
    with socket.socket(type=socket.SOCK_DGRAM) as receiver, faults.afflicted(worker.is_unlucky()):
        receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 20_000)
        receiver.bind(("127.0.0.1", 0))
        for _ in range(200):
            with suppress(OSError):
                if worker.dice.random() < 0.7:
                    receiver.sendto(bytes(worker.dice.randrange(3000)), receiver.getsockname())
                else:
                    receiver.recv(1, socket.MSG_DONTWAIT)


def dump(worker: Worker) -> None:
    worker.batch("ip", ["link show", "neighbour show", "route show table all", "netns list-id"])
    worker.batch("bridge", ["fdb show", "vlan show"])
    for path in ("nf_conntrack", "ipv6_route", "vlan/config"):
        read(f"/proc/self/net/{path}")


def unload_a_module(worker: Worker) -> None:
    """Its devices go with it."""
    module = worker.dice.choice(MODULES)
    for tool in ("rmmod", "modprobe"):
        subprocess.run([tool, module], stderr=subprocess.DEVNULL, check=False)
    make_devices(worker)


MOVES: list[Callable[[Worker], None]] = [
    make_devices,
    change_ports,
    change_entries,
    roam,
    roam,
    use_vlans,
    use_vlans,
    change_routes,
    use_a_vtep,
    flap,
    start_and_end_containers,
    move_devices,
    overflow_a_socket,
    dump,
    unload_a_module,
]
