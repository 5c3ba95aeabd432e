"""A VXLAN tunnel endpoint whose table a control plane fills, as EVPN does."""

import itertools
import os
import socket
from collections import deque
from typing import TypedDict

from netproof.guest import tracing
from netproof.guest.system import ip
from netproof.linux import netlink
from netproof.linux.files import write

from . import frames
from .fdb import NDA_LLADDR, NDMSG, NLM_F_REPLACE, NUD_PERMANENT, RTM_NEWNEIGH, Bridges
from .timing import let_rcu_finish, timed
from .wire import raw_socket

DEVICE = "vtep"
_NDA_DST, _NTF_SELF = 1, 0x02
_AT_ONCE = 500
_DESTINATIONS = 200


class Costs(TypedDict):
    dumped_entry: float
    sent_frame: float


def create(options: str) -> None:
    write("/proc/sys/net/ipv6/conf/default/disable_ipv6", "1")
    ip([f"link add {DEVICE} up type vxlan id 7 dstport 4789 {options}"])


def point(first: int, end: int, step: int, remote: str) -> None:
    """Have the numbered addresses of that range lie behind another endpoint."""
    head = NDMSG.pack(socket.AF_BRIDGE, socket.if_nametoindex(DEVICE), NUD_PERMANENT, _NTF_SELF)
    head += netlink.attribute(_NDA_DST, socket.inet_aton(remote))
    flags, connection = netlink.NLM_F_CREATE | NLM_F_REPLACE, netlink.Connection()
    for numbers in itertools.batched(range(first, end, step), _AT_ONCE, strict=False):
        bodies = (head + netlink.attribute(NDA_LLADDR, frames.address(n)) for n in numbers)
        connection.send("adding entries", netlink.batch(RTM_NEWNEIGH, bodies, flags))


def costs(entries: int) -> Costs:
    """Meant for the instruction clock. The tunnel's packets end in a dummy."""
    os.unshare(os.CLONE_NEWNET)
    create("nolearning")
    ip(["link add underlay up type dummy", "address add 192.0.2.1/24 dev underlay"])
    point(0, entries, 1, "192.0.2.2")
    let_rcu_finish()

    bridges = Bridges()
    dump = tracing.quickest_call(
        "vxlan_fdb_dump", lambda: deque(bridges.buffers(), maxlen=0), tries=2
    )

    raw = raw_socket(DEVICE)
    numbers = range(0, entries, max(1, entries // _DESTINATIONS))
    batch = [frames.frame(frames.address(entries), frames.address(n)) for n in numbers]
    sends = min(timed(lambda: deque(map(raw.send, batch), maxlen=0)) for _ in range(9))
    with tracing.count_calls("dummy_xmit", condition=tracing.own_calls()) as sent:
        deque(map(raw.send, batch), maxlen=0)
        if sent.hits != len(batch):
            raise RuntimeError(f"{sent.hits} of {len(batch)} frames reached the underlay")
    ip([f"link delete {DEVICE}"])
    return Costs(dumped_entry=dump / entries, sent_frame=sends / len(batch))
