"""The rtnetlink requests of a container runtime. A process for each would take too long."""

import socket
import struct

from netproof.guest.waiting import receiving
from netproof.linux.netlink import MAX_MESSAGE, NLM_F_CREATE, attribute, nested, subscribe, text
from netproof.linux.rtnetlink import (
    IFADDRMSG,
    IFF_UP,
    IFINFOMSG,
    IFLA_IFNAME,
    IFLA_NET_NS_FD,
    RTM_NEWADDR,
    RTM_NEWLINK,
    Links,
)

from .host import TEARDOWN_SECONDS

LOOPBACK, ETH0 = 1, 2

RTM_NEWROUTE = 24
RTMGRP_IPV6_IFADDR = 0x100
IFLA_ADDRESS, IFLA_MASTER, IFLA_LINKINFO = 1, 10, 18
IFLA_INFO_KIND, IFLA_INFO_DATA, IFLA_INFO_SLAVE_DATA = 1, 2, 5
VETH_INFO_PEER = 1
IFLA_BRPORT_MCAST_FLOOD, IFLA_BRPORT_BCAST_FLOOD = 27, 30
IFA_LOCAL, IFA_F_NODAD = 2, 0x2
RTA_GATEWAY = 5
RT_TABLE_MAIN, RTPROT_STATIC, RTN_UNICAST = 254, 4, 1

RTMSG = struct.Struct("=8BI")


def family_of(address: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


def _packed(address: str) -> bytes:
    return socket.inet_pton(family_of(address), address)


def _number(kind: int, value: int) -> bytes:
    return attribute(kind, struct.pack("=I", value))


def _link(ifindex: int, flags: int = 0) -> bytes:
    return IFINFOMSG.pack(socket.AF_UNSPEC, 0, ifindex, flags, flags)


class Plumber(Links):
    def add_port(self, ifindex: int, bridge: int, namespace: int, mac: bytes) -> None:
        """Add a veth to the bridge. Its other end is eth0, with that MAC, in the namespace."""
        peer = _link(ETH0) + text(IFLA_IFNAME, "eth0") + attribute(IFLA_ADDRESS, mac)
        self._add_veth(ifindex, bridge, peer + _number(IFLA_NET_NS_FD, namespace))

    def _add_veth(self, ifindex: int, bridge: int, peer: bytes) -> None:
        veth = text(IFLA_INFO_KIND, "veth"), nested(IFLA_INFO_DATA, attribute(VETH_INFO_PEER, peer))
        port = _link(ifindex, IFF_UP) + text(IFLA_IFNAME, f"veth{ifindex}")
        port += _number(IFLA_MASTER, bridge) + nested(IFLA_LINKINFO, *veth)
        self.request(f"new port {ifindex}", RTM_NEWLINK, port, NLM_F_CREATE)

    def add_bridged_pair(self, ifindex: int, peer_index: int, bridge: int) -> None:
        """Add a veth to the bridge, and leave its other end here, closed."""
        peer = _link(peer_index) + text(IFLA_IFNAME, f"veth{peer_index}")
        self._add_veth(ifindex, bridge, peer)

    def join_bridge(self, ifindex: int, bridge: int) -> None:
        port = _link(ifindex, IFF_UP) + _number(IFLA_MASTER, bridge)
        self.request(f"port {ifindex}", RTM_NEWLINK, port)

    def stop_flooding_to(self, ifindex: int) -> None:
        flags = (IFLA_BRPORT_MCAST_FLOOD, IFLA_BRPORT_BCAST_FLOOD)
        settings = nested(IFLA_INFO_SLAVE_DATA, *(attribute(flag, b"\0") for flag in flags))
        self.request(
            f"port {ifindex}", RTM_NEWLINK, _link(ifindex) + nested(IFLA_LINKINFO, settings)
        )

    def add_address(self, ifindex: int, address: str, prefix: int) -> None:
        body = IFADDRMSG.pack(family_of(address), prefix, IFA_F_NODAD, 0, ifindex)
        body += attribute(IFA_LOCAL, _packed(address))
        self.request(f"address {address}", RTM_NEWADDR, body, NLM_F_CREATE)

    def add_ipv6_address(self, ifindex: int, address: str, prefix: int) -> None:
        """Even without DAD, the address works only once a worker has announced it."""
        with (
            subscribe(socket.NETLINK_ROUTE, RTMGRP_IPV6_IFADDR) as announcements,
            receiving(f"an announcement of {address}", announcements, TEARDOWN_SECONDS),
        ):
            self.add_address(ifindex, address, prefix)
            while _packed(address) not in announcements.recv(MAX_MESSAGE):
                pass

    def add_default_route(self, gateway: str) -> None:
        body = RTMSG.pack(
            family_of(gateway), 0, 0, 0, RT_TABLE_MAIN, RTPROT_STATIC, 0, RTN_UNICAST, 0
        )
        body += attribute(RTA_GATEWAY, _packed(gateway))
        self.request(f"route via {gateway}", RTM_NEWROUTE, body, NLM_F_CREATE)
