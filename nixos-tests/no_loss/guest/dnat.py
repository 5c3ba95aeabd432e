"""DNAT between two hosts in one VLAN of a bridge, with br_netfilter."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypedDict

from netproof.guest.system import ip, run
from netproof.linux.files import write

from . import frames
from .bridge import Bridge
from .stage import isolate
from .taps import Sniffer

DATAGRAMS = 20
_VID, _CLIENT, _SERVER = 10, 2, 3
_SERVICE = "10.0.0.99"
_RULES = f"""table ip nat {{
    chain pre {{
        type nat hook prerouting priority dstnat
        ip daddr {_SERVICE} dnat to 10.0.0.{_SERVER}
    }}
}}"""
# Each setting adds to those before it.
_SETTINGS = ("call-iptables", "filter-vlan-tagged", "pass-vlan-input-dev")


class Translated(TypedDict):
    delivered: list[int]
    # Where egress filters, qdiscs and sniffers get to see them.
    through_the_bridge: int


@contextmanager
def _br_netfilter() -> Iterator[None]:
    was_loaded = os.path.exists("/proc/sys/net/bridge")
    run("modprobe", "br_netfilter")
    try:
        yield
    finally:
        if not was_loaded:
            run("rmmod", "br_netfilter")


def translate() -> dict[str, Translated]:
    isolate()
    write("/proc/sys/net/ipv4/ip_forward", "1")
    for scope in ("all", "default"):
        write(f"/proc/sys/net/ipv4/conf/{scope}/rp_filter", "0")
    with _br_netfilter():
        bridge = Bridge(2, "mcast_snooping 0")
        client, server = bridge.ports
        server_mac = frames.mac(_SERVER).hex(":")
        ip(
            [
                f"link add v link {bridge.name} up type vlan id {_VID}",
                "address add 10.0.0.1/24 dev v",
                f"neighbour add 10.0.0.{_SERVER} lladdr {server_mac} dev v",
            ]
        )
        for name in (bridge.name, "v"):
            bridge.poll(socket.if_nametoindex(name))
        run("nft", _RULES)
        sniffer = Sniffer(bridge.name)
        seen = {}
        for setting in _SETTINGS:
            write(f"/proc/sys/net/bridge/bridge-nf-{setting}", "1")
            client.send(
                frames.datagram(_CLIENT, bridge.address, _SERVICE, str(number), _VID)
                for number in range(DATAGRAMS)
            )
            seen[setting] = Translated(
                delivered=[
                    int(frame["text"])
                    for frame in server.received()
                    if frame["destination"] == server_mac and frame["tags"] == [[0x8100, _VID]]
                ],
                through_the_bridge=len(sniffer.sent()),
            )
    return seen
