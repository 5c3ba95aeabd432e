"""A port loses VLANs while its hosts talk. They then sit, silent, behind another port."""

import random
import socket
from typing import Literal, TypedDict

from netproof.linux import netlink

from . import frames
from .bridge import NO_AGEING, RTMGRP_NEIGH, VLAN_PVID, VLAN_UNTAGGED, Bridge, parse_entries
from .stage import isolate
from .talker import talking

type Removal = Literal["single", "range", "pvid"]

RANGE = 4
_CALLER = 1 << 24
_SAMPLE = 50


class Outcome(TypedDict):
    learnt: int
    talked: int
    stale: int
    unreachable: int
    # Entries of the port's other VLAN.
    bystanders_lost: int


def remove_under_traffic(removal: Removal, hosts: int, seed: int) -> Outcome:
    isolate()
    chance = random.Random(seed)
    bridge = Bridge(3, f"vlan_filtering 1 mcast_snooping 0 {NO_AGEING}")
    old, new, caller = bridge.ports
    first = chance.randrange(2, 4000)
    vids = range(first, first + (RANGE if removal == "range" else 1))
    for port in bridge.ports:
        bridge.add_vlans(port, range(first, vids.stop + 1))
    if removal == "pvid":
        bridge.add_vlans(old, vids, VLAN_PVID | VLAN_UNTAGGED)

    vid_of = chance.choices(vids, k=2 * hosts)
    hellos = [
        frames.hello(host, 0 if removal == "pvid" else vid) for host, vid in enumerate(vid_of)
    ]
    bystanders = range(len(hellos), len(hellos) + _SAMPLE)
    old.send(frames.hello(host, vids.stop) for host in bystanders)
    old.send(hellos[:hosts])
    learnt = bridge.count(old) - len(bystanders)
    # Announcing each deletion makes the flush outlast a vCPU's turn on the instruction clock.
    # New hosts come first, so that the talker wants the table's lock meanwhile.
    with (
        netlink.subscribe(socket.NETLINK_ROUTE, RTMGRP_NEIGH),
        talking([old], hellos[hosts:] + hellos[:hosts]) as talked,
    ):
        bridge.delete_vlans(old, vids)

    left = list(parse_entries(bridge.dump(old)))
    stale = {entry.host for entry in left if entry.vid in vids}
    # A kernel that stops learning first floods the talker's frames, which fills the tap's queue.
    new.received()
    unreachable = 0
    for host in stale.union(chance.sample(range(len(hellos)), _SAMPLE)):
        caller.send([frames.note(_CALLER, frames.mac(host), str(host), vid_of[host])])
        unreachable += new.texts() != [str(host)]
    return Outcome(
        learnt=learnt,
        talked=talked[0],
        stale=len(stale),
        unreachable=unreachable,
        bystanders_lost=len(set(bystanders) - {entry.host for entry in left}),
    )
