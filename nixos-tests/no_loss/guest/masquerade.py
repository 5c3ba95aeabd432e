"""Uplinks go away together. Their masqueraded connections must go too, and no others."""

import random
import re
import socket
from collections import Counter
from typing import TypedDict

from netproof.guest.system import ip, run
from netproof.linux.files import read, write
from netproof.linux.rtnetlink import Links

from .stage import isolate, wait_until
from .taps import Tap

# Stock drops a clean-up when more than 16 are pending, so only three uplinks go.
_FATES = {
    "closed": ["link set up{0} down"],
    "deleted": ["link delete up{0}"],
    "unaddressed": ["address flush dev up{0} scope global"],
    "kept": [],
    "changed": ["link set up{0} mtu 1400"],
}
SURVIVORS = ("kept", "changed")
_RULES = """table inet nat {
    chain post { type nat hook postrouting priority srcnat; masquerade; }
}"""
_FIRST_PORT = 7000


class Flows(TypedDict):
    before: dict[str, int]
    after: dict[str, int]


def remove_uplinks(flows: int, seed: int) -> Flows:
    """Each uplink has that many connections of each IP version."""
    isolate(ipv6=True)
    fates = random.Random(seed).sample(list(_FATES), len(_FATES))
    run("nft", _RULES)
    # An entry must not pass for flushed because it timed out.
    write("/proc/sys/net/netfilter/nf_conntrack_udp_timeout", "100000")
    uplinks = [Tap(f"up{number}") for number in range(len(fates))]
    ip(
        command
        for number, uplink in enumerate(uplinks)
        for command in (
            f"link set {uplink.name} arp off addrgenmode none",
            f"link set {uplink.name} up",
            f"address add 10.0.{number}.1/24 dev {uplink.name}",
            f"address add fd00:{number}::1/64 dev {uplink.name} nodad",
        )
    )
    senders = []
    for number, uplink in enumerate(uplinks):
        Links().poll(uplink.ifindex)
        for family, peer in (socket.AF_INET, "10.0.{}.2"), (socket.AF_INET6, "fd00:{}::2"):
            for _ in range(flows):
                # Kept open, so that each has a port of its own.
                senders.append(sender := socket.socket(family, socket.SOCK_DGRAM))
                sender.sendto(b"", (peer.format(number), _FIRST_PORT + number))

    def census() -> dict[str, int]:
        table = read("/proc/self/net/nf_conntrack")
        ports = Counter(map(int, re.findall(r"dport=(\d+) \[UNREPLIED\]", table)))
        return {fate: ports[_FIRST_PORT + number] for number, fate in enumerate(fates)}

    before = census()
    ip(command.format(number) for number, fate in enumerate(fates) for command in _FATES[fate])
    wait_until(lambda: not any(n for fate, n in census().items() if fate not in SURVIVORS), 60)
    return Flows(before=before, after=census())
