"""Captures the frames that reach a NIC, between one call into the guest and a later one."""

import json
import os
import socket
import struct
from contextlib import suppress
from typing import TypedDict

from netproof.guest.system import detach
from netproof.guest.waiting import PATIENCE_SECONDS, OverdueError, receiving
from netproof.linux.netlink import SO_RCVBUFFORCE

ETH_P_ALL = 3
SOL_PACKET, PACKET_ADD_MEMBERSHIP, PACKET_AUXDATA, PACKET_MR_PROMISC = 263, 1, 8, 1
AUXDATA = struct.Struct("=I12xHH")
TP_STATUS_VLAN_VALID = 0x10
VLAN_PROTOCOLS = (0x8100, 0x88A8)

# Only frames that have this in them are kept, with the text that follows it.
MARK = b"netproof:"
END = "end"
_RESULT = "/run/netproof-capture"


class Frame(TypedDict):
    source: str
    destination: str
    # Protocol and id, outermost first.
    tags: list[list[int]]
    text: str


def marked(text: str) -> bytes:
    return MARK + text.encode() + b"\0"


def parse_frame(data: bytes, stripped_tags: list[list[int]]) -> Frame:
    tags = list(stripped_tags)
    for offset in range(12, len(data) - 3, 4):
        protocol, control = struct.unpack_from("!HH", data, offset)
        if protocol not in VLAN_PROTOCOLS:
            break
        tags.append([protocol, control & 0xFFF])
    text = data.partition(MARK)[2].partition(b"\0")[0].decode()
    return Frame(source=data[6:12].hex(":"), destination=data[:6].hex(":"), tags=tags, text=text)


def _record(capture: socket.socket) -> list[Frame]:
    """The last frame is the END, unless the NIC fell silent before it."""
    frames: list[Frame] = []
    with suppress(OverdueError), receiving("a frame", capture):
        while not _has_ended(frames):
            frames += _receive(capture)
    return frames


def _has_ended(frames: list[Frame]) -> bool:
    return bool(frames) and frames[-1]["text"] == END


def _receive(capture: socket.socket) -> list[Frame]:
    data, ((_, _, auxiliary),), _, address = capture.recvmsg(256, 64)
    if MARK not in data or address[2] == socket.PACKET_OUTGOING:
        return []
    status, control, protocol = AUXDATA.unpack(auxiliary)
    stripped = [[protocol, control & 0xFFF]] if status & TP_STATUS_VLAN_VALID else []
    return [parse_frame(data, stripped)]


def start(nic: str) -> None:
    """Capture until a frame marked END arrives."""
    capture = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
    capture.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 64 << 20)
    capture.setsockopt(SOL_PACKET, PACKET_AUXDATA, 1)
    promiscuous = struct.pack("=iH10x", socket.if_nametoindex(nic), PACKET_MR_PROMISC)
    capture.setsockopt(SOL_PACKET, PACKET_ADD_MEMBERSHIP, promiscuous)
    capture.bind((nic, ETH_P_ALL))
    os.mkfifo(_RESULT)
    if not detach():
        return
    try:
        frames = _record(capture)
        capture.close()
        with open(_RESULT, "w") as result:
            json.dump(frames, result)
    finally:
        os._exit(0)


def finish() -> list[Frame]:
    """Wait for the END frame, and return those before it."""
    with open(_RESULT) as result:
        frames: list[Frame] = json.load(result)
    os.unlink(_RESULT)
    if not _has_ended(frames):
        raise OverdueError("the END frame", f"only {len(frames)} others", PATIENCE_SECONDS)
    return frames[:-1]
