"""One request that makes hundreds of messages, and a slow listener. For the instruction clock.

Stock spaces these messages only by being slow, which a faster kernel has to make up for.
"""

import os
import socket
import time
from functools import partial
from itertools import compress

from netproof.guest import tracing
from netproof.guest.system import ip
from netproof.linux import netlink
from netproof.linux.namespaces import OWN_NAMESPACE, network_namespace
from netproof.linux.rtnetlink import RTM_DELLINK, RTM_NEWLINK, RTMGRP_LINK, Links

from . import frames
from .bridge import NO_AGEING, RTM_DELNEIGH, RTM_NEWNEIGH, RTMGRP_NEIGH, Bridge
from .listeners import SOL_NETLINK, Habit, Tally, hear, subscribe
from .stage import QUIET_SECONDS, isolate, setting
from .trunk import Trunk

RTM_DELNSID, RTMGRP_NSID = 89, 1 << 27
RTM_DELVLAN, RTMGRP_BRVLAN = 113, 1 << 32
_NETLINK_NO_ENOBUFS = 5
_GROUP = 18


def _add_devices(count: int) -> None:
    ip(f"link add d{number} group {_GROUP} type dummy" for number in range(count))


def delete_devices(count: int) -> Tally:
    isolate()
    _add_devices(count)
    habit = Habit(RTMGRP_LINK, batch=1, rest=0.0008)
    return hear(habit, RTM_DELLINK, count, partial(Links().delete_group, _GROUP))


def sleeps_for_a_deaf_listener(count: int, rounds: int) -> list[int]:
    """It never reads, and has asked not to be told of overruns. Counts each round's sleeps."""
    isolate()
    sleeps = []
    with subscribe(Habit(RTMGRP_LINK)) as listener:
        listener.setsockopt(SOL_NETLINK, _NETLINK_NO_ENOBUFS, 1)
        for _ in range(rounds):
            _add_devices(count)
            with tracing.count_calls("usleep_range_state") as calls:
                Links().delete_group(_GROUP)
                sleeps.append(calls.hits)
    return sleeps


def delete_a_vlan_range(vlans: int, bystanders: int, *, on_the_trunk: bool) -> Tally:
    """Each VLAN has two hosts. Stock walks the bystanders once for each VLAN."""
    isolate()
    bridge, vids = Bridge(2, f"vlan_filtering 1 mcast_snooping 0 {NO_AGEING}"), range(2, 2 + vlans)
    trunk, other = bridge.ports
    bridge.add_vlans(trunk, vids)
    trunk.send(frames.hello(host, vid) for vid in vids for host in (0, 1))
    (trunk if on_the_trunk else other).send(map(frames.hello, range(bystanders)))
    habit = Habit(RTMGRP_NEIGH, rest=0.005)
    # The port's own address goes from each VLAN too.
    return hear(habit, RTM_DELNEIGH, 3 * vlans, partial(bridge.delete_vlans, trunk, vids))


def delete_every_other_vlan(vlans: int, bystanders: int) -> Tally:
    """A range is announced in one message for each gap. Nobody listens for addresses."""
    isolate()
    bridge, vids = (
        Bridge(2, f"vlan_filtering 1 mcast_snooping 0 {NO_AGEING}"),
        range(2, 2 * vlans + 2),
    )
    trunk, other = bridge.ports
    for vid in vids[::2]:
        bridge.add_vlans(trunk, range(vid, vid + 1))
    other.send(map(frames.hello, range(bystanders)))
    habit = Habit(RTMGRP_BRVLAN, rest=0.005)
    return hear(habit, RTM_DELVLAN, vlans, partial(bridge.delete_vlans, trunk, vids))


def add_a_vlan_range() -> Tally:
    """Stock searches the 3,000 VLANs that the port has for each new one."""
    isolate()
    bridge, vids = Bridge(1, f"vlan_filtering 1 mcast_snooping 0 {NO_AGEING}"), range(3002, 4002)
    (trunk,) = bridge.ports
    bridge.add_vlans(trunk, range(2, vids.start))
    habit = Habit(RTMGRP_NEIGH, rest=0.003)
    # The port's own address is entered in each VLAN.
    return hear(habit, RTM_NEWNEIGH, len(vids), partial(bridge.add_vlans, trunk, vids))


def lose_carrier_with_slow_grace_periods(vlans: int) -> Tally:
    """As on PREEMPT_RT, where stock 6.12 takes milliseconds for each VLAN."""
    isolate()
    trunk = Trunk(vlans)
    trunk.flip()
    trunk.wait()

    def lose_carrier() -> None:
        trunk.flip()
        trunk.wait()

    with setting("/sys/kernel/rcu_normal", 1):
        return hear(Habit(RTMGRP_LINK, batch=1, rest=0.004), RTM_NEWLINK, vlans + 1, lose_carrier)


def _lose_carrier(is_open: list[bool], habit: Habit) -> Tally:
    """A closed device's event sends nothing, and so thins the messages of stock's passes."""
    isolate()
    _add_devices(len(is_open))
    links = Links()
    devices = [socket.if_nametoindex(f"d{number}") for number in range(len(is_open))]
    for ifindex in compress(devices, is_open):
        links.set_up(ifindex, up=True)

    def lose_carrier() -> None:
        for ifindex in devices:
            links.set_carrier(ifindex, on=False)
        time.sleep(len(devices) / 100 + QUIET_SECONDS)

    return hear(habit, RTM_NEWLINK, sum(is_open), lose_carrier)


def lose_carrier_on_every_other_device() -> Tally:
    return _lose_carrier([True, False] * 200, Habit(RTMGRP_LINK, rest=0.5))


def lose_carrier_around_closed_devices() -> Tally:
    burst = [True] * 70
    return _lose_carrier(burst + [False] * 600 + burst, Habit(RTMGRP_LINK, batch=1, rest=0.1))


def end_namespaces_with_ids(count: int) -> Tally:
    """As many live on, and stock searches each of those for each that ends."""
    isolate()

    # They are made after the listener's fork, which would keep them alive.
    def make_and_end() -> None:
        connection, namespaces = netlink.Connection(), []
        with network_namespace(OWN_NAMESPACE):
            for _ in range(2 * count):
                os.unshare(os.CLONE_NEWNET)
                namespaces.append(os.open(OWN_NAMESPACE, os.O_RDONLY))
                _give_an_id(connection, namespaces[-1])
        time.sleep(QUIET_SECONDS)
        for namespace in namespaces[count:]:
            os.close(namespace)
        time.sleep(QUIET_SECONDS)

    return hear(Habit(RTMGRP_NSID, rest=0.002), RTM_DELNSID, count, make_and_end)


def _give_an_id(connection: netlink.Connection, namespace: int) -> None:
    rtm_newnsid, netnsa_nsid, netnsa_fd = 88, 1, 3
    body = socket.AF_UNSPEC.to_bytes(4)
    body += netlink.attribute(netnsa_fd, namespace.to_bytes(4, "little"))
    body += netlink.attribute(netnsa_nsid, (-1).to_bytes(4, signed=True))
    connection.request("giving a namespace an id", rtm_newnsid, body)
