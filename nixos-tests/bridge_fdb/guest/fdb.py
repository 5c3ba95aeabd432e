"""A bridge's entries and VLANs, over raw rtnetlink: iproute2 costs more than the kernel does."""

import socket
import struct
from collections.abc import Iterator
from typing import NamedTuple

from netproof.linux import netlink
from netproof.linux.netlink import attribute, nested
from netproof.linux.rtnetlink import IFINFOMSG, RTM_DELLINK, RTM_SETLINK, Links

RTM_NEWNEIGH, RTM_DELNEIGH, RTM_GETNEIGH = 28, 29, 30
RTMGRP_NEIGH = 0x4
NLM_F_REPLACE, NLM_F_BULK = 0x100, 0x200
NDA_LLADDR, NDA_VLAN, NDA_MASTER, NDA_FDB_EXT_ATTRS, NDA_NDM_STATE_MASK = 2, 5, 9, 14, 16
NFEA_ACTIVITY_NOTIFY = 1
NUD_REACHABLE, NUD_STALE, NUD_NOARP, NUD_PERMANENT = 0x02, 0x04, 0x40, 0x80
NTF_MASTER, NTF_EXT_LEARNED, NTF_STICKY = 0x04, 0x10, 0x40
IFLA_PROTINFO, IFLA_AF_SPEC, IFLA_BRPORT_FLUSH, IFLA_BRIDGE_VLAN_INFO = 12, 26, 24, 2
RANGE_BEGIN, RANGE_END = 0x8, 0x10

NDMSG = struct.Struct("=B3xiHBx")

# The state and flags that make each kind of entry, and that it is reported with.
KINDS = {
    "dynamic": (NUD_REACHABLE, 0),
    "static": (NUD_NOARP, 0),
    "local": (NUD_PERMANENT, 0),
    "sticky": (NUD_NOARP, NTF_STICKY),
    "sticky-dynamic": (NUD_REACHABLE, NTF_STICKY),
    "external": (NUD_REACHABLE, NTF_EXT_LEARNED),
}
_KIND_NAMES = {(NUD_STALE, 0): "stale"} | {bits: name for name, bits in KINDS.items()}


class Entry(NamedTuple):
    mac: bytes
    vid: int
    ifindex: int
    kind: str
    deleted: bool


def parse_entries(data: bytes) -> Iterator[Entry]:
    for message, offset in netlink.split_messages(data):
        family, ifindex, state, flags = NDMSG.unpack_from(data, offset)
        found = netlink.parse_attributes(netlink.payload(data, offset)[NDMSG.size :])
        # The others are a device's own filter lists.
        if family == socket.AF_BRIDGE and NDA_MASTER in found:
            yield Entry(
                mac=found[NDA_LLADDR],
                vid=int.from_bytes(found.get(NDA_VLAN, b""), "little"),
                ifindex=ifindex,
                kind=_KIND_NAMES.get((state, flags), f"{state:#x}/{flags:#x}"),
                deleted=message == RTM_DELNEIGH,
            )


def listen() -> socket.socket:
    return netlink.subscribe(socket.NETLINK_ROUTE, RTMGRP_NEIGH)


def heard(listener: socket.socket) -> list[Entry]:
    return [entry for data in netlink.unread(listener) for entry in parse_entries(data)]


def _neighbour(ifindex: int, state: int, flags: int, vid: int, mac: bytes = b"") -> bytes:
    return (
        NDMSG.pack(socket.AF_BRIDGE, ifindex, state, flags | NTF_MASTER)
        + (attribute(NDA_LLADDR, mac) if mac else b"")
        + (attribute(NDA_VLAN, struct.pack("=H", vid)) if vid else b"")
    )


class Bridges(Links):
    def add(self, port: int, mac: bytes, kind: str, vid: int = 0, *, watch: bool = False) -> None:
        """`watch` asks for a notification when the address falls silent."""
        body = _neighbour(port, *KINDS[kind], vid, mac)
        if watch:
            body += nested(NDA_FDB_EXT_ATTRS, attribute(NFEA_ACTIVITY_NOTIFY, b"\1"))
        self.request(f"adding {kind}", RTM_NEWNEIGH, body, netlink.NLM_F_CREATE | NLM_F_REPLACE)

    def delete(self, port: int, mac: bytes, vid: int = 0) -> None:
        self.request("deleting an entry", RTM_DELNEIGH, _neighbour(port, 0, 0, vid, mac))

    def flush_matching(self, port: int, vid: int = 0, *, static: bool) -> None:
        """As `bridge fdb flush`. Local entries stay."""
        mask = attribute(NDA_NDM_STATE_MASK, struct.pack("=H", NUD_NOARP | NUD_PERMANENT))
        body = _neighbour(port, NUD_NOARP if static else 0, 0, vid) + mask
        self.request("flushing entries", RTM_DELNEIGH, body, NLM_F_BULK)

    def flush(self, port: int) -> None:
        """As STP does when it blocks a port."""
        self._to_bridge(RTM_SETLINK, port, nested(IFLA_PROTINFO, attribute(IFLA_BRPORT_FLUSH, b"")))

    def set_vlans(self, port: int, vids: range, *, present: bool) -> None:
        ends = [(RANGE_BEGIN, vids[0]), (RANGE_END, vids[-1])] if len(vids) > 1 else [(0, vids[0])]
        infos = (attribute(IFLA_BRIDGE_VLAN_INFO, struct.pack("=HH", *end)) for end in ends)
        self._to_bridge(RTM_SETLINK if present else RTM_DELLINK, port, nested(IFLA_AF_SPEC, *infos))

    def buffers(self) -> Iterator[bytes]:
        body = NDMSG.pack(socket.AF_BRIDGE, 0, 0, 0)
        return self.dump_buffers("dumping the fdb", RTM_GETNEIGH, body)

    def entries(self) -> list[Entry]:
        return [entry for data in self.buffers() for entry in parse_entries(data)]

    def _to_bridge(self, kind: int, port: int, attributes: bytes) -> None:
        body = IFINFOMSG.pack(socket.AF_BRIDGE, 0, port, 0, 0) + attributes
        self.request(f"bridge port {port}", kind, body)
