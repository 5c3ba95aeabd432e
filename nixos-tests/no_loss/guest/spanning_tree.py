"""Two bridges lose the link in use, and must go on over the spare. For the instruction clock."""

import socket
import time
from typing import Literal, TypedDict

from netproof.guest.system import ip
from netproof.linux.rtnetlink import Listener

from . import frames
from .bridge import Bridge
from .stage import QUIET_SECONDS, isolate

# "stopped" leaves the spare blocked by a protocol that no longer runs.
type Stp = Literal["on", "off", "stopped"]

FRAMES = 20
_FORWARD_DELAY_SECONDS = 2
_CONVERGED_SECONDS = 5 * _FORWARD_DELAY_SECONDS


class Paths(TypedDict):
    before: list[int]
    after: list[int]
    # What a listener last heard of a bridge, once it had no port left.
    running_without_ports: list[bool]


def lose_a_link(stp: Stp) -> Paths:
    isolate()
    options = f"stp_state {stp != 'off':d} forward_delay {_FORWARD_DELAY_SECONDS * 100}"
    root, leaf = (Bridge(1, f"mcast_snooping 0 {options}", number) for number in range(2))
    for link in ("used", "spare"):
        ip(
            [
                f"link add {link} master {root.name} type veth peer name {link}-leaf",
                f"link set {link}-leaf master {leaf.name} up",
            ]
        )
    used, spare = map(socket.if_nametoindex, ("used", "spare"))

    def broadcast() -> list[int]:
        time.sleep(_CONVERGED_SECONDS)
        root.ports[0].send(frames.note(1, frames.BROADCAST, str(each)) for each in range(FRAMES))
        time.sleep(QUIET_SECONDS)
        return [int(text) for text in leaf.ports[0].texts()]

    root.set_up(used, up=True)
    root.set_up(spare, up=stp != "off")
    before = broadcast()
    if stp == "stopped":
        root.stop_stp()
        leaf.stop_stp()
    root.set_up(used, up=False)
    root.set_up(spare, up=True)
    after = broadcast()

    listener = Listener()
    root.set_up(spare, up=False)
    leaf.set_up(leaf.ports[0].ifindex, up=False)
    time.sleep(2 * QUIET_SECONDS)
    listener.drain()
    states = [event.running for event in listener.events if event.ifindex == leaf.ifindex]
    return Paths(before=before, after=after, running_without_ports=states[-1:])
