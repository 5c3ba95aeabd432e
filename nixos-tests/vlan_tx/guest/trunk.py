"""An access router's trunk, whose VLANs each have an IPv4 address and IPv6 on."""

import fcntl
import os
import socket
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypedDict

from netproof.guest import tracing
from netproof.guest.system import ip
from netproof.guest.waiting import wait_for
from netproof.linux.netlink import NLM_F_CREATE, attribute, nested, text
from netproof.linux.rtnetlink import (
    IFADDRMSG,
    IFF_UP,
    IFINFOMSG,
    IFLA_IFNAME,
    RTM_NEWADDR,
    RTM_NEWLINK,
    Links,
)

_IFLA_LINK, _IFLA_LINKINFO, _IFLA_INFO_KIND, _IFLA_INFO_DATA, _IFLA_VLAN_ID = 5, 18, 1, 2, 1
_IFA_LOCAL, _TENTATIVE = 2, 0x40
_SIOCGIFFLAGS, _IFREQ = 0x8913, struct.Struct("16sH22x")
_PARENT, _BEFORE_FIRST_VLAN = 100, 1000
# Enough for the kernel's workers to finish with the addresses.
_SETTLING_SECONDS = 2
# The VLANs whose adding is timed, at either end.
SAMPLE = 200


class Life(TypedDict):
    first: float
    last: float
    down: float
    up: float
    deleted: float


class Trunk(Links):
    """Uses raw requests, since iproute2 costs more than the kernel does."""

    def __init__(self) -> None:
        os.unshare(os.CLONE_NEWNET)
        super().__init__()
        ip([f"link add trunk index {_PARENT} up type dummy"])

    def add(self, vids: range) -> None:
        for vid in vids:
            ifindex = _BEFORE_FIRST_VLAN + vid
            kind = nested(
                _IFLA_LINKINFO,
                text(_IFLA_INFO_KIND, "vlan"),
                nested(_IFLA_INFO_DATA, attribute(_IFLA_VLAN_ID, struct.pack("=H", vid))),
            )
            link = IFINFOMSG.pack(socket.AF_UNSPEC, 0, ifindex, IFF_UP, IFF_UP)
            link += text(IFLA_IFNAME, f"v{vid}") + attribute(_IFLA_LINK, struct.pack("=I", _PARENT))
            self.request(f"VLAN {vid}", RTM_NEWLINK, link + kind, NLM_F_CREATE)
            address = IFADDRMSG.pack(socket.AF_INET, 24, 0, 0, ifindex)
            address += attribute(_IFA_LOCAL, struct.pack("!BHB", 10, vid, 1))
            self.request(f"VLAN {vid}'s address", RTM_NEWADDR, address, NLM_F_CREATE)

    def switch(self, *, up: bool) -> None:
        """Open or close the parent, and return once all VLANs have followed."""
        self.set_up(_PARENT, up=up)
        # Linux 7.3 leaves the VLANs to a worker, which holds RTNL until it has done them all.
        wait_for("the first VLAN to follow", self._first_vlan_is_up, up.__eq__, pause=0.001)
        self.set_up(_PARENT, up=up)

    def _first_vlan_is_up(self) -> bool:
        answer = fcntl.ioctl(self._socket, _SIOCGIFFLAGS, _IFREQ.pack(b"v1", 0))
        return bool(_IFREQ.unpack(answer)[1] & IFF_UP)


@contextmanager
def _trunk(vlans: int) -> Iterator[Trunk]:
    trunk = Trunk()
    trunk.add(range(1, vlans + 1))
    time.sleep(_SETTLING_SECONDS)
    yield trunk
    # Left to the namespace's end, this work would disturb the next measurement.
    trunk.delete_link(_PARENT)


def _timed(action: Callable[[], object]) -> float:
    time.sleep(_SETTLING_SECONDS)
    started = time.monotonic()
    action()
    return time.monotonic() - started


def life(vlans: int) -> Life:
    """Time each stage of a trunk's life. Meant for the instruction clock."""
    # The first VLAN of a boot may have to load its module.
    with _trunk(1):
        pass
    trunk, vids = Trunk(), range(1, vlans + 1)
    sample = min(SAMPLE, vlans // 2)
    first = _timed(partial(trunk.add, vids[:sample]))
    trunk.add(vids[sample:-sample])
    return Life(
        first=first,
        last=_timed(partial(trunk.add, vids[-sample:])),
        down=_timed(partial(trunk.switch, up=False)),
        up=_timed(partial(trunk.switch, up=True)),
        deleted=_timed(partial(trunk.delete_link, _PARENT)),
    )


def ipv4_walks(vlans: int) -> dict[str, int]:
    """Close the trunk, and count the VLANs that lose routes and the walks of whole tables."""
    with (
        _trunk(vlans) as trunk,
        tracing.count_calls("fib_flush") as flushes,
        tracing.count_calls("fib_table_flush") as walks,
    ):
        trunk.switch(up=False)
        return {"flushes": flushes.hits, "walks": walks.hits}


def _usable_ipv6() -> set[str]:
    """Return the devices that have an IPv6 address in use."""
    rows = map(str.split, Path("/proc/thread-self/net/if_inet6").read_text().splitlines())
    return {name for *_, flags, name in rows if not int(flags, 16) & _TENTATIVE}


def cost_of_one_more(vlans: int, functions: list[str]) -> dict[str, float]:
    """The time in each function as one VLAN comes and goes beside so many others."""
    with _trunk(vlans) as trunk:

        def come_and_go() -> None:
            trunk.add(range(vlans + 1, vlans + 2))
            # A worker adds the address's route, so there might be one route fewer to delete.
            wait_for("the VLAN's IPv6 address", _usable_ipv6, lambda on: f"v{vlans + 1}" in on)
            trunk.delete_link(_BEFORE_FIRST_VLAN + vlans + 1)

        return {function: tracing.quickest_call(function, come_and_go) for function in functions}
