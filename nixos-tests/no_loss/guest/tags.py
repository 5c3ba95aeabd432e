"""What a sniffer on a VLAN and the wire below it see, as the VLAN's settings change."""

import random
import socket
from typing import TypedDict

from netproof.guest.capture import Frame, marked
from netproof.guest.system import ip, output
from netproof.linux.rtnetlink import Links

from . import frames
from .stage import isolate, wait_until
from .taps import Sniffer, Tap

_VID = 10
_TAG = [[0x8100, _VID]]
_NEIGHBOURS = {socket.AF_INET: "10.0.0.2", socket.AF_INET6: "fd00::2"}
_EACH = 3


class Round(TypedDict):
    reorder_hdr: bool
    sent: int
    # Frames with the right addresses and tags.
    sniffed: int
    on_the_wire: int


def _point_at(neighbour: str) -> list[str]:
    return [f"neighbour replace {each} lladdr {neighbour} dev v" for each in _NEIGHBOURS.values()]


def _send(wire: Tap, sniffer: Sniffer, neighbour: str, *, reorder: bool) -> Round:
    for family, address in _NEIGHBOURS.items():
        with socket.socket(family, socket.SOCK_DGRAM) as sender:
            for _ in range(_EACH):
                sender.sendto(marked(""), (address, 9))
    sent = _EACH * len(_NEIGHBOURS)
    arrived: list[Frame] = []

    def have_all_arrived() -> bool:
        arrived.extend(wire.received())
        return len(arrived) >= sent

    def right(seen: list[Frame], tags: list[list[int]]) -> int:
        return sum(frame["tags"] == tags and frame["destination"] == neighbour for frame in seen)

    wait_until(have_all_arrived, 30)
    return Round(
        reorder_hdr=reorder,
        sent=sent,
        sniffed=right(sniffer.sent(), [] if reorder else _TAG),
        on_the_wire=right(arrived, _TAG),
    )


def toggle(rounds: int, seed: int) -> list[Round]:
    isolate(ipv6=True)
    chance, wire = random.Random(seed), Tap("wire")
    # Some versions never build the tag in a VLAN whose lower device can add it.
    output("ethtool --features wire txvlan off")
    neighbour = frames.mac(0).hex(":")
    ip(
        [
            "link set wire up",
            f"link add v link wire up type vlan id {_VID}",
            "address add 10.0.0.1/24 dev v",
            "address add fd00::1/64 dev v nodad",
            *_point_at(neighbour),
        ]
    )
    for name in ("wire", "v"):
        Links().poll(socket.if_nametoindex(name))
    sniffer = Sniffer("v")
    seen = []
    for number in range(rounds):
        reorder = number % 2 == 0
        commands = [f"link set v type vlan reorder_hdr {'on' if reorder else 'off'}"]
        if chance.random() < 0.5:
            neighbour = frames.mac(number).hex(":")
            commands += _point_at(neighbour)
        ip(commands)
        seen.append(_send(wire, sniffer, neighbour, reorder=reorder))
    return seen
