"""The frames that emulated hosts send."""

import socket
import struct

from netproof.guest.capture import marked

HOST_PREFIX = b"\x06\x00"
BROADCAST = b"\xff" * 6
# Set aside by the IEEE for local experiments, so the guest has no handler for it.
_EXPERIMENTAL, _IPV4, _VLAN = 0x88B5, 0x0800, 0x8100


def mac(host: int) -> bytes:
    return HOST_PREFIX + host.to_bytes(4)


def _ethernet(source: bytes, destination: bytes, vid: int, protocol: int, body: bytes) -> bytes:
    tag = struct.pack("!HH", _VLAN, vid) if vid else b""
    return (destination + source + tag + protocol.to_bytes(2) + body).ljust(60, b"\0")


def hello(host: int, vid: int = 0) -> bytes:
    """A frame to its own sender: a bridge learns the address, and forwards nothing."""
    return _ethernet(mac(host), mac(host), vid, _EXPERIMENTAL, b"")


def note(host: int, destination: bytes, text: str, vid: int = 0) -> bytes:
    return _ethernet(mac(host), destination, vid, _EXPERIMENTAL, marked(text))


def checksum(data: bytes) -> bytes:
    return (-int.from_bytes(data) % 0xFFFF).to_bytes(2)


def ipv4(host: int, via: bytes, target: str, protocol: int, body: bytes, vid: int = 0) -> bytes:
    """A packet from 10.0.0.`host`."""
    start = struct.pack("!BxH4xBB", 0x45, 20 + len(body), 64, protocol)
    addresses = bytes([10, 0, 0, host]) + socket.inet_aton(target)
    header = start + checksum(start + addresses) + addresses
    return _ethernet(mac(host), via, vid, _IPV4, header + body)


def datagram(host: int, via: bytes, target: str, text: str, vid: int = 0) -> bytes:
    body = marked(text)
    header = struct.pack("!HHH2x", 5000, 5000, 8 + len(body))
    return ipv4(host, via, target, socket.IPPROTO_UDP, header + body, vid)
