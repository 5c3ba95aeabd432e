"""A bridge inside one guest. Its ports are taps, so a frame is handled when its write returns."""

import json
import os
import socket
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from netproof.guest import tracing
from netproof.guest.layout import offset_of
from netproof.guest.system import ip, open_tap, output
from netproof.linux.files import write

from . import frames
from .fdb import Bridges

BRIDGE = "br0"
NEVER = 100_000


def create_bridge(ageing_seconds: float = NEVER, *, vlans: bool = False) -> None:
    """Without IPv6 and snooping, the bridge and its ports send nothing themselves."""
    for scope in ("all", "default"):
        write(f"/proc/sys/net/ipv6/conf/{scope}/disable_ipv6", "1")
    options = f"mcast_snooping 0 vlan_filtering {vlans:d} ageing_time {ageing_seconds * 100:.0f}"
    ip([f"link add {BRIDGE} address 02:00:00:00:00:01 up type bridge {options}"])


def configure(options: str) -> None:
    ip([f"link set {BRIDGE} type bridge {options}"])


def learnt() -> int:
    """The bridge's own count of the entries that it learnt from frames."""
    (link,) = json.loads(output(f"ip -json -details link show {BRIDGE}"))
    return int(link["linkinfo"]["info_data"]["fdb_n_learned"])


class Port:
    def __init__(self, name: str) -> None:
        self.name = name
        self.tap = open_tap(name)
        self.ifindex = socket.if_nametoindex(name)

    def learn(self, numbers: Iterable[int], vid: int = 0) -> None:
        self.send(frames.announcement(number, vid) for number in numbers)

    def send(self, each_frame: Iterable[bytes]) -> None:
        for frame in each_frame:
            os.write(self.tap, frame)


class Rig:
    def __init__(self) -> None:
        self.bridges = Bridges()
        self.ports: list[Port] = []

    def add_ports(self, count: int) -> list[Port]:
        first = len(self.ports)
        added = [Port(f"port{number}") for number in range(first, first + count)]
        ip(
            f"link set {port.name} address 02:00:00:00:01:{number:02x} master {BRIDGE} up"
            for number, port in enumerate(added, first)
        )
        for port in added:
            self.bridges.poll(port.ifindex)
        self.ports += added
        return added

    def set_up(self, port: Port, *, up: bool) -> None:
        self.bridges.set_up(port.ifindex, up=up)
        self.bridges.poll(port.ifindex)

    def hash_lock(self) -> int:
        """Return the address of the lock that learning takes. Flushes a port of its own."""
        (port,) = self.add_ports(1)
        bridge = tracing.fetch(
            "br_fdb_delete_by_port", "$arg1", lambda: self.bridges.flush(port.ifindex)
        )
        return bridge + offset_of("net_bridge", "hash_lock", "bridge")


@contextmanager
def rig(ageing_seconds: float = NEVER, *, vlans: bool = False) -> Iterator[Rig]:
    os.unshare(os.CLONE_NEWNET)
    create_bridge(ageing_seconds, vlans=vlans)
    made = Rig()
    yield made
    # Left to the namespace's end, this work would disturb the next measurement.
    ip([f"link delete {BRIDGE}"])
    for port in made.ports:
        os.close(port.tap)
    time.sleep(0.2)
