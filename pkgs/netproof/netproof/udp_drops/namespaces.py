"""Keeps track of the network namespaces that have a name or a process."""

import errno
import glob
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import NamedTuple

from netproof.linux import netlink
from netproof.linux.files import read
from netproof.linux.namespaces import OWN_NAMESPACE, network_namespace
from netproof.udp_drops import sockets

NAMED = "/run/netns"
_INITIAL_PID_NAMESPACE = 0xEFFFFFFC


class Totals(NamedTuple):
    """A namespace's counters, for IPv4 and IPv6 together."""

    buffer_errors: int = 0
    memory_errors: int = 0
    bytes_in: int = 0
    packets_in: int = 0


def _read_totals() -> Totals:
    counters: dict[str, int] = {}
    lines = "\n".join(read(f"/proc/self/net/{name}") for name in ("snmp", "netstat")).splitlines()
    for names, values in zip(lines[::2], lines[1::2], strict=True):
        group, *keys = names.split()
        counters |= {group + k: int(v) for k, v in zip(keys, values.split()[1:], strict=True)}
    with suppress(FileNotFoundError):
        pairs = re.findall(r"(\w+)\s+(\d+)", read("/proc/self/net/snmp6"))
        counters |= {name: int(value) for name, value in pairs}
    return Totals(
        buffer_errors=counters["Udp:RcvbufErrors"] + counters.get("Udp6RcvbufErrors", 0),
        memory_errors=counters.get("Udp:MemErrors", 0) + counters.get("Udp6MemErrors", 0),
        bytes_in=counters["IpExt:InOctets"] + counters.get("Ip6InOctets", 0),
        packets_in=counters["Ip:InDelivers"] + counters.get("Ip6InDelivers", 0),
    )


class Namespace:
    """Keeps a namespace alive until it is closed."""

    def __init__(self, path: str, name: str | None, *, is_new: bool) -> None:
        self.name = name
        # Their growth during the watch, once closed.
        self.totals = Totals()
        self._descriptor = os.open(path, os.O_RDONLY)
        self.inode = os.fstat(self._descriptor).st_ino
        try:
            with self._entered():
                self._diagnostics = netlink.Connection(sockets.NETLINK_SOCK_DIAG)
                self._first_totals = Totals() if is_new else _read_totals()
        except OSError:
            os.close(self._descriptor)
            raise

    def samples(self, port: int = 0) -> Iterator[sockets.Sample]:
        return sockets.sample_all(self._diagnostics, port)

    def close(self) -> None:
        with self._entered():
            pairs = zip(_read_totals(), self._first_totals, strict=True)
        self.totals = Totals(*(now - first for now, first in pairs))
        self._diagnostics.close()
        os.close(self._descriptor)

    def _entered(self) -> AbstractContextManager[None]:
        if self.inode == os.stat(OWN_NAMESPACE).st_ino:
            return nullcontext()
        return network_namespace(f"/proc/self/fd/{self._descriptor}")


class Namespaces:
    def __init__(self) -> None:
        self.by_inode: dict[int, Namespace] = {}
        self.are_all_seen = os.stat("/proc/self/ns/pid").st_ino == _INITIAL_PID_NAMESPACE

    def search(self) -> None:
        """Add new ones. Let go of the abandoned, whose devices could not go otherwise."""
        named = [(path, os.path.basename(path)) for path in glob.glob(f"{NAMED}/*")]
        unnamed = [(path, None) for path in (OWN_NAMESPACE, *glob.glob("/proc/[0-9]*/ns/net"))]
        is_new, abandoned = bool(self.by_inode), set(self.by_inode)
        for path, name in (*named, *unnamed):
            try:
                inode = os.stat(path).st_ino
                abandoned.discard(inode)
                if inode not in self.by_inode:
                    self._add(Namespace(path, name, is_new=is_new))
            except PermissionError:
                self.are_all_seen = False
            except OSError as error:
                # A process has ended, or a name has lost its namespace.
                if error.errno not in (errno.ENOENT, errno.ESRCH, errno.EINVAL):
                    raise
        for inode in abandoned:
            self.by_inode.pop(inode).close()

    def close(self) -> None:
        while self.by_inode:
            self.by_inode.popitem()[1].close()

    def _add(self, found: Namespace) -> None:
        # The process may have changed namespaces since it was looked at.
        if self.by_inode.setdefault(found.inode, found) is not found:
            found.close()
