"""What a listener in the host's namespace hears about each device."""

import socket
import struct
from collections import defaultdict

from netproof.linux import netlink
from netproof.linux.rtnetlink import IFADDRMSG, IFF_UP, IFINFOMSG

from .plumbing import IFLA_MASTER, RTMSG

# RTNLGRP_ LINK, NEIGH, IPV4_IFADDR, IPV4_ROUTE, IPV6_IFADDR, IPV6_ROUTE, both NETCONF, and NSID.
_GROUPS = sum(1 << (group - 1) for group in (1, 3, 5, 7, 9, 11, 24, 25, 28))
_SUBJECTS = {16: "link", 20: "address", 24: "route", 28: "neighbour", 80: "netconf", 88: "nsid"}
_FAMILIES = {0: "", 2: " ipv4", 7: " bridge", 10: " ipv6"}
_PORT_STATES = ("disabled", "listening", "learning", "forwarding", "blocking")
IFLA_PROTINFO, IFLA_PROMISCUITY, IFLA_BRPORT_STATE = 12, 30, 1
RTA_OIF, NETCONFA_IFINDEX, NDA_VLAN = 4, 1, 5
NUD_NOARP, NUD_PERMANENT = 0x40, 0x80

NDMSG = struct.Struct("=B3xiHBB")
# Collects namespace ids, and the events that are left out of the devices' stories.
NO_DEVICE = 0


def _integer(value: bytes) -> int:
    return int.from_bytes(value, "little", signed=True)


def _link_details(body: bytes) -> tuple[int, list[str]]:
    _, _, ifindex, flags, _ = IFINFOMSG.unpack_from(body)
    attributes = netlink.parse_attributes(body[IFINFOMSG.size :])
    words = ["up" if flags & IFF_UP else "down"]
    if IFLA_MASTER in attributes:
        words.append("enslaved")
    if _integer(attributes.get(IFLA_PROMISCUITY, b"")):
        words.append("promiscuous")
    if state := netlink.parse_attributes(attributes.get(IFLA_PROTINFO, b"")).get(IFLA_BRPORT_STATE):
        words.append(_PORT_STATES[state[0]])
    return ifindex, words


def _details(subject: str, body: bytes) -> tuple[int, list[str]]:
    match subject:
        case "link":
            return _link_details(body)
        case "address":
            _, prefix, _, _, ifindex = IFADDRMSG.unpack_from(body)
            return ifindex, [f"/{prefix}"]
        case "route":
            attributes = netlink.parse_attributes(body[RTMSG.size :])
            return _integer(attributes.get(RTA_OIF, b"")), [f"/{body[1]}"]
        case "neighbour":
            family, ifindex, state, _, _ = NDMSG.unpack_from(body)
            if family == socket.AF_INET6 and state & NUD_NOARP:
                # Made for an MLD report, whenever its timer fires.
                return NO_DEVICE, []
            vlan = NDA_VLAN in netlink.parse_attributes(body[NDMSG.size :])
            return ifindex, ["permanent" if state & NUD_PERMANENT else "learnt"] + ["vlan"] * vlan
        case "netconf":
            return _integer(netlink.parse_attributes(body[4:])[NETCONFA_IFINDEX]), []
        case _:
            return NO_DEVICE, []


class Chronicle:
    def __init__(self) -> None:
        self._socket = netlink.subscribe(socket.NETLINK_ROUTE, _GROUPS)

    def by_device(self) -> dict[int, list[str]]:
        """Stop listening, and return each ifindex's events in order, as words."""
        stories = defaultdict(list)
        with self._socket:
            for data in netlink.unread(self._socket):
                for kind, offset in netlink.split_messages(data):
                    body = netlink.payload(data, offset)
                    subject = _SUBJECTS[kind & ~1]
                    ifindex, words = _details(subject, body)
                    verb = "del" if kind & 1 else "new"
                    heading = f"{verb}{_FAMILIES[body[0]]} {subject}"
                    stories[ifindex].append(" ".join([heading, *words]))
        return stories
