"""A bond loses its active link as a burst of link events begins. For the instruction clock."""

import itertools
import random
import socket
import time
from typing import TypedDict

from netproof.guest.system import ip, run
from netproof.linux.rtnetlink import Listener

from . import frames
from .stage import QUIET_SECONDS, isolate
from .taps import Tap
from .trunk import Trunk

FRAMES_PER_MIIMON = 4
_MIIMON_SECONDS = 0.02
_FRAMES = 300


class Failover(TypedDict):
    on_active_before: int
    # Until the backup carried its first frame.
    frames_lost: int
    # Announced before the failover was.
    vlans_first: int
    lost_later: int
    followed: int


def fail_over(vlans: int, seed: int) -> Failover:
    run("modprobe", "bonding", "max_bonds=0")
    # IPv6 makes each VLAN's event costly, so that the burst spans many intervals.
    isolate(ipv6=True)
    active, backup = Tap("active"), Tap("backup")
    ip(
        [f"link add bond up type bond mode active-backup miimon {_MIIMON_SECONDS * 1000:.0f}"]
        + [f"link set {tap.name} master bond" for tap in (active, backup)]
    )
    trunk = Trunk(vlans)
    sender = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
    sender.bind(("bond", 0))
    frame = frames.note(1, frames.BROADCAST, "")

    def carries(tap: Tap) -> bool:
        # The bond refuses a frame while its link is dead.
        try:
            sender.send(frame)
        except OSError:
            return False
        finally:
            time.sleep(_MIIMON_SECONDS / FRAMES_PER_MIIMON)
        return len(tap.received()) == 1

    time.sleep(QUIET_SECONDS + random.Random(seed).uniform(0, _MIIMON_SECONDS))
    before = sum(carries(active) for _ in range(FRAMES_PER_MIIMON))
    listener = Listener()
    trunk.links.set_carrier(active.ifindex, on=False)
    trunk.flip()
    lost = next((sent for sent in range(_FRAMES) if carries(backup)), _FRAMES)
    later = sum(not carries(backup) for _ in range(_FRAMES))
    trunk.wait()
    listener.drain()
    bond = socket.if_nametoindex("bond")
    earlier = itertools.takewhile(lambda event: event.ifindex != bond, listener.events)
    return Failover(
        on_active_before=before,
        frames_lost=lost,
        vlans_first=sum(event.ifindex in trunk.vlans for event in earlier),
        lost_later=later,
        followed=trunk.followed(),
    )
