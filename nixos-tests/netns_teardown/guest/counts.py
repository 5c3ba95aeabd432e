"""Counts the work that the kernel does for a teardown."""

import os
from typing import TypedDict

from netproof.guest import tracing
from netproof.guest.system import ip
from netproof.linux.rtnetlink import Links

from .containers import Fleet, Kind
from .plumbing import LOOPBACK
from .reaper import let_settle, reaping

# The worker that runs cleanup_net() is unbound, and those are named kworker/uN.
BY_CLEANUP = 'comm ~ "kworker/u*"'
REMOVAL = "netdev_unregister_kobject"
HOLD_PROBES = (
    tracing.Probe(REMOVAL, condition=BY_CLEANUP),
    tracing.Probe("__rtnl_unlock", condition=BY_CLEANUP),
)


class Count(TypedDict):
    calls: int
    batches: int


def largest_hold(calls: list[tracing.Call]) -> int:
    """Return the most devices that were unregistered between two releases of RTNL."""
    largest = devices = 0
    for call in calls:
        devices = devices + 1 if call.function == REMOVAL else 0
        largest = max(largest, devices)
    return largest


def during_teardown(
    function: str, kind: Kind, count: int, *, condition: str = "", living: int = 0
) -> Count:
    """Count a function's calls while `count` namespaces end beside `living` containers."""
    with reaping() as reaper:
        fleet = Fleet(kind, range(count))
        staying = Fleet("container", range(count, count + living))
        let_settle()
        with (
            tracing.count_calls("cleanup_net") as batches,
            tracing.count_calls(function, condition=condition) as calls,
        ):
            reaper.destroy(fleet)
            result = Count(calls=calls.hits, batches=batches.hits)
        reaper.release(staying)
    return result


def during_commands(function: str, commands: list[str]) -> int:
    """Count the calls that ip itself causes."""
    with tracing.count_calls(function, condition='comm == "ip"') as counter:
        ip(commands)
        return counter.hits


def locks_to_close_loopback() -> int:
    """The fewest of three tries, since a softirq's locks count too."""
    os.unshare(os.CLONE_NEWNET)
    links, tries = Links(), []
    for _ in range(3):
        links.set_up(LOOPBACK, up=True)
        with tracing.count_calls("_raw_spin_lock_bh", condition=tracing.own_calls()) as locks:
            links.set_up(LOOPBACK, up=False)
            tries.append(locks.hits)
    return min(tries)


def restarts_for_a_new_port(ports: int, options: str) -> int:
    """Count the ports on which multicast is started as one more opens."""
    os.unshare(os.CLONE_NEWNET)
    ip([f"link add br0 type bridge {options}", "link set br0 up"])
    ip(f"link add port{number} up master br0 type dummy" for number in range(ports))
    ip(["link add newcomer master br0 type dummy"])
    return during_commands("br_multicast_enable_port", ["link set newcomer up"])


def slow_grace_periods() -> dict[str, int]:
    """Count those that are not expedited, as a device of each kind is deleted.

    Lockdep adds one for any device, so a dummy's count is taken off.
    """
    os.unshare(os.CLONE_NEWNET)
    ip(["link add VRF up type vrf table 10", "link add VXLAN up type vxlan id 1 dstport 4789"])
    ip(["link add plain up type dummy"])
    plain, vrf, vxlan = (
        during_commands("synchronize_rcu", [f"link delete {name}"])
        for name in ("plain", "VRF", "VXLAN")
    )
    return {"VRF": vrf - plain, "VXLAN": vxlan - plain}
