"""Reads the counters of UDP sockets, and finds their processes."""

import glob
import ipaddress
import os
import socket
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from netproof.errors import NetproofError
from netproof.linux import netlink

NETLINK_SOCK_DIAG, SOCK_DIAG_BY_FAMILY, INET_DIAG_SKMEMINFO = 4, 20, 7
_REQUEST = struct.Struct("=BBBxI2s46x")
# family, port, address, cookie and inode
_REPLY = struct.Struct("=B3x2s2x16s20xQ16xI")
# queued, limit and drops
_MEMINFO = struct.Struct("=II24xI")


class Sample(NamedTuple):
    cookie: int
    inode: int
    address: str
    queued: int
    limit: int
    drops: int


def endpoint(address: str, port: int) -> str:
    return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"


def parse_samples(data: bytes) -> Iterator[Sample]:
    for _, offset in netlink.split_messages(data):
        family, port, packed, cookie, inode = _REPLY.unpack_from(data, offset)
        found = netlink.parse_attributes(netlink.payload(data, offset)[_REPLY.size :])
        address = ipaddress.ip_address(packed[:4] if family == socket.AF_INET else packed)
        where = endpoint(str(address), int.from_bytes(port))
        yield Sample(cookie, inode, where, *_MEMINFO.unpack_from(found[INET_DIAG_SKMEMINFO]))


def sample_all(diagnostics: netlink.Connection, port: int = 0) -> Iterator[Sample]:
    """Port 0 stands for all."""
    all_states, wanted = 0xFFFFFFFF, 1 << (INET_DIAG_SKMEMINFO - 1)
    try:
        for family in (socket.AF_INET, socket.AF_INET6):
            request = _REQUEST.pack(
                family, socket.IPPROTO_UDP, wanted, all_states, port.to_bytes(2)
            )
            for data in diagnostics.dump_buffers("sock_diag", SOCK_DIAG_BY_FAMILY, request):
                yield from parse_samples(data)
    except FileNotFoundError as error:
        raise NetproofError("the kernel cannot list UDP sockets: it needs udp_diag") from error


def owners(inodes: set[int]) -> dict[int, list[tuple[int, str]]]:
    """Return the id and name of each process that has one of these sockets open."""
    found: dict[int, list[tuple[int, str]]] = {inode: [] for inode in inodes}
    links = {f"socket:[{inode}]": inode for inode in inodes}
    for path in glob.iglob("/proc/[0-9]*/fd/*"):
        with suppress(OSError):
            if (inode := links.get(os.readlink(path))) is not None:
                pid = int(path.split("/")[2])
                with open(f"/proc/{pid}/comm", errors="backslashreplace") as comm:
                    owner = pid, comm.read().removesuffix("\n")
                if owner not in found[inode]:
                    found[inode].append(owner)
    return found
