"""A bridge with taps for ports.

Trials drive it over raw rtnetlink: starting a program makes the instruction clock leap.
"""

import socket
import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from netproof.guest.system import ip
from netproof.linux import netlink
from netproof.linux.netlink import attribute, nested, text
from netproof.linux.rtnetlink import IFINFOMSG, RTM_DELLINK, RTM_NEWLINK, RTM_SETLINK, Links

from .frames import HOST_PREFIX, mac
from .taps import Tap

RTM_NEWNEIGH, RTM_DELNEIGH, RTM_GETNEIGH = 28, 29, 30
RTMGRP_NEIGH = 0x4
NLM_F_REPLACE = 0x100
NDA_DST, NDA_LLADDR, NDA_VLAN, NDA_FDB_EXT_ATTRS, NFEA_ACTIVITY_NOTIFY = 1, 2, 5, 14, 1
NUD_REACHABLE, NUD_NOARP = 0x02, 0x40
NTF_SELF, NTF_MASTER, NTF_EXT_LEARNED = 0x02, 0x04, 0x10
FDB_NOTIFY_BIT, FDB_NOTIFY_INACTIVE_BIT = 1, 2
IFLA_MASTER, IFLA_LINKINFO, IFLA_AF_SPEC = 10, 18, 26
IFLA_INFO_KIND, IFLA_INFO_DATA = 1, 2
IFLA_BR_AGEING_TIME, IFLA_BR_STP_STATE = 4, 5
IFLA_BRIDGE_VLAN_INFO = 2
VLAN_PVID, VLAN_UNTAGGED, VLAN_RANGE_BEGIN, VLAN_RANGE_END = 0x2, 0x4, 0x8, 0x10

NDMSG = struct.Struct("=B3xiHBx")
# In the kernel's hundredths of a second.
NO_AGEING = "ageing_time 100000000"


class Entry(NamedTuple):
    host: int
    vid: int
    port: int
    deleted: bool
    inactive: bool


def parse_entries(datagrams: Iterable[bytes]) -> Iterator[Entry]:
    """Yield the entries of emulated hosts, from a dump or from notifications."""
    for data in datagrams:
        for kind, offset in netlink.split_messages(data):
            found = netlink.parse_attributes(netlink.payload(data, offset)[NDMSG.size :])
            if not found.get(NDA_LLADDR, b"").startswith(HOST_PREFIX):
                continue
            extras = netlink.parse_attributes(found.get(NDA_FDB_EXT_ATTRS, b""))
            yield Entry(
                host=int.from_bytes(found[NDA_LLADDR][len(HOST_PREFIX) :]),
                vid=int.from_bytes(found.get(NDA_VLAN, b""), "little"),
                port=NDMSG.unpack_from(data, offset)[1],
                deleted=kind == RTM_DELNEIGH,
                inactive=bool(extras.get(NFEA_ACTIVITY_NOTIFY, b"\0")[0] & FDB_NOTIFY_INACTIVE_BIT),
            )


class Bridge(Links):
    def __init__(self, ports: int, options: str, number: int = 0, *, up: bool = True) -> None:
        super().__init__()
        self.name = f"br{number}"
        # Its own address, so that no port's departure changes it.
        self.address = bytes([2, 0, 0, 0, 0, number + 1])
        self.ports = [Tap(f"{self.name}p{port}") for port in range(ports)]
        ip(
            [f"link add {self.name} address {self.address.hex(':')} type bridge {options}"]
            + [f"link set {port.name} master {self.name} up" for port in self.ports]
        )
        self.ifindex = socket.if_nametoindex(self.name)
        for port in self.ports:
            self.poll(port.ifindex)
        self.set_up(self.ifindex, up=up)

    def set_ageing(self, seconds: int) -> None:
        self._set_option(IFLA_BR_AGEING_TIME, seconds * 100)

    def stop_stp(self) -> None:
        self._set_option(IFLA_BR_STP_STATE, 0)

    def release(self, port: Tap) -> None:
        body = IFINFOMSG.pack(socket.AF_UNSPEC, 0, port.ifindex, 0, 0)
        self.request("releasing a port", RTM_SETLINK, body + attribute(IFLA_MASTER, bytes(4)))

    def add_vlans(self, port: Tap, vids: range, flags: int = 0) -> None:
        self._change_vlans(RTM_SETLINK, port, vids, flags)

    def delete_vlans(self, port: Tap, vids: range) -> None:
        self._change_vlans(RTM_DELLINK, port, vids, 0)

    def put(self, port: Tap, host: int, state: int, flags: int = 0, *, watch: bool = False) -> None:
        """As `bridge fdb replace`, where `watch` is `activity_notify`."""
        body = _entry(port, host, state, flags)
        if watch:
            notify = attribute(NFEA_ACTIVITY_NOTIFY, bytes([FDB_NOTIFY_BIT]))
            body += nested(NDA_FDB_EXT_ATTRS, notify)
        self.request("adding an entry", RTM_NEWNEIGH, body, netlink.NLM_F_CREATE | NLM_F_REPLACE)

    def forget(self, port: Tap, host: int) -> None:
        self.request("deleting an entry", RTM_DELNEIGH, _entry(port, host, 0, 0))

    def dump(self, port: Tap | None = None) -> Iterator[bytes]:
        """Yield each read of a dump, of all ports or of one."""
        body = IFINFOMSG.pack(socket.AF_BRIDGE, 0, port.ifindex if port else 0, 0, 0)
        # A connection of its own leaves this one free for changes between reads.
        return netlink.Connection().dump_buffers("dumping the fdb", RTM_GETNEIGH, body)

    def hosts(self, port: Tap | None = None) -> set[int]:
        return {entry.host for entry in parse_entries(self.dump(port))}

    def count(self, port: Tap) -> int:
        """Far cheaper than parsing each entry."""
        start = attribute(NDA_LLADDR, mac(0))[: netlink.ATTRIBUTE_HEADER.size] + HOST_PREFIX
        return sum(data.count(start) for data in self.dump(port))

    def _set_option(self, option: int, value: int) -> None:
        data = nested(IFLA_INFO_DATA, attribute(option, struct.pack("=I", value)))
        body = IFINFOMSG.pack(socket.AF_UNSPEC, 0, self.ifindex, 0, 0)
        body += nested(IFLA_LINKINFO, text(IFLA_INFO_KIND, "bridge"), data)
        self.request(f"bridge option {option}", RTM_NEWLINK, body)

    def _change_vlans(self, kind: int, port: Tap, vids: range, flags: int) -> None:
        ends = [(VLAN_RANGE_BEGIN, vids[0]), (VLAN_RANGE_END, vids[-1])]
        infos = (
            attribute(IFLA_BRIDGE_VLAN_INFO, struct.pack("=HH", *info))
            for info in (ends if len(vids) > 1 else [(flags, vids[0])])
        )
        body = IFINFOMSG.pack(socket.AF_BRIDGE, 0, port.ifindex, 0, 0)
        self.request(f"VLANs of {port.name}", kind, body + nested(IFLA_AF_SPEC, *infos))


def _entry(port: Tap, host: int, state: int, flags: int) -> bytes:
    header = NDMSG.pack(socket.AF_BRIDGE, port.ifindex, state, flags | NTF_MASTER)
    return header + attribute(NDA_LLADDR, mac(host))
