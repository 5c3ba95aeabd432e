"""Numbered addresses, and frames that carry them."""

import struct

BROADCAST = b"\xff" * 6
# Set aside by the IEEE for local experiments, so no guest has a handler for it.
ETHERTYPE = b"\x88\xb5"
_PREFIX = b"\x06\x00"


def address(number: int) -> bytes:
    return _PREFIX + number.to_bytes(4)


def number_of(mac: bytes) -> int | None:
    return int.from_bytes(mac[2:]) if mac.startswith(_PREFIX) else None


def frame(source: bytes, destination: bytes, vid: int = 0, text: bytes = b"") -> bytes:
    tag = struct.pack("!HH", 0x8100, vid) if vid else b""
    return (destination + source + tag + ETHERTYPE + text).ljust(60, b"\0")


def announcement(number: int, vid: int = 0) -> bytes:
    """A frame to its own sender. The bridge learns the address, and forwards nothing."""
    mac = address(number)
    return frame(mac, mac, vid)
