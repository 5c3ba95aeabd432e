"""Starts namespaces. Each lives for as long as its file descriptor is open."""

import os
import resource
import socket
import struct
from collections.abc import Iterable
from contextlib import closing
from typing import Literal

from netproof.guest.waiting import Deadline
from netproof.linux.namespaces import OWN_NAMESPACE

from . import host, netfilter
from .plumbing import ETH0, LOOPBACK, Plumber, family_of

type Kind = Literal["empty", "idle container", "container"]

# The host's end of container N's veth has ifindex FIRST_PORT + N.
FIRST_PORT = 100
_ECHO_REQUEST, _ECHO6_REQUEST, _ECHO_REPLY, _ECHO6_REPLY = 8, 128, 0, 129
_IPV4_HEADER = 20


def bridge_of(number: int) -> host.Bridge:
    return host.BRIDGES[number % len(host.BRIDGES)]


def addresses_of(number: int) -> tuple[str, str]:
    bridge = bridge_of(number)
    return (
        f"{bridge.ipv4_prefix}.{1 + number // 256}.{number % 256}",
        f"{bridge.ipv6_prefix}::1:{number:x}",
    )


def ping(address: str, identifier: int) -> None:
    """Return once the address has answered."""
    family = family_of(address)
    protocol, request, reply, start = (
        (socket.IPPROTO_ICMP, _ECHO_REQUEST, _ECHO_REPLY, _IPV4_HEADER)
        if family == socket.AF_INET
        else (socket.IPPROTO_ICMPV6, _ECHO6_REQUEST, _ECHO6_REPLY, 0)
    )
    # The kernel replaces the checksum for IPv6.
    checksum = 0xFFFF - ((request << 8) + identifier) % 0xFFFF
    with socket.socket(family, socket.SOCK_RAW, protocol) as raw:
        raw.settimeout(1)
        deadline = Deadline(f"an answer from {address}")
        while True:
            raw.sendto(struct.pack("!BxHHxx", request, checksum, identifier), (address, 0))
            try:
                while raw.recv(256)[start] != reply:
                    pass
            except TimeoutError:
                deadline.check("silence")
                continue
            return


class Fleet:
    """Namespaces that die together. A forked child does not keep them alive."""

    def __init__(self, kind: Kind, numbers: Iterable[int] = ()) -> None:
        self.kind = kind
        self.descriptors: dict[int, int] = {}
        self._home = os.open(OWN_NAMESPACE, os.O_RDONLY)
        self._host = Plumber()
        # The usual soft limit is 1,024 open files.
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        os.register_at_fork(after_in_child=self.release)
        for number in numbers:
            self.start(number)

    def __len__(self) -> int:
        return len(self.descriptors)

    @property
    def ports(self) -> list[int]:
        """The host's ends of the veths."""
        numbers = self.descriptors if self.kind != "empty" else ()
        return [FIRST_PORT + number for number in numbers]

    def path(self, number: int) -> str:
        return f"/proc/{os.getpid()}/fd/{self.descriptors[number]}"

    def start(self, number: int) -> None:
        os.unshare(os.CLONE_NEWNET)
        try:
            self.descriptors[number] = os.open(OWN_NAMESPACE, os.O_RDONLY)
            if self.kind == "container":
                self._connect(number)
            elif self.kind == "idle container":
                self._plug_in(number)
        finally:
            os.setns(self._home, os.CLONE_NEWNET)

    def release(self) -> None:
        for descriptor in self.descriptors.values():
            os.close(descriptor)
        self.descriptors.clear()

    def _plug_in(self, number: int) -> None:
        port, mac = FIRST_PORT + number, struct.pack("!HI", 0x0201, number)
        host.configure_namespace()
        self._host.add_port(port, bridge_of(number).ifindex, self.descriptors[number], mac)
        # Or each start would send its ARP, NDP and MLD to hundreds of other containers.
        self._host.stop_flooding_to(port)
        with closing(Plumber()) as inside:
            inside.set_up(LOOPBACK, up=True)
            inside.set_up(ETH0, up=True)

    def _connect(self, number: int) -> None:
        bridge, port = bridge_of(number), FIRST_PORT + number
        ipv4, ipv6 = addresses_of(number)
        netfilter.track_connections()
        self._plug_in(number)
        with closing(Plumber()) as inside:
            # Both ends and the bridge must be running, or the first packet is lost.
            inside.poll(ETH0)
            self._host.poll(port)
            self._host.poll(bridge.ifindex)
            inside.add_address(ETH0, ipv4, 16)
            inside.add_ipv6_address(ETH0, ipv6, 64)
            inside.add_default_route(bridge.ipv4_gateway)
            inside.add_default_route(bridge.ipv6_gateway)
        ping(host.PEER, number)
        ping(bridge.ipv6_gateway, number)
