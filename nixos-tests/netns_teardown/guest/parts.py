"""Parts of a teardown that are too small to show in the whole, each timed on its own."""

import os

from netproof.guest import tracing
from netproof.guest.system import ip
from netproof.linux.rtnetlink import Links

from .containers import Fleet
from .counts import BY_CLEANUP
from .reaper import let_settle, reaping
from .scans import cost_of_flapping


def forgetting_ids(count: int) -> float:
    """The time before the first wait for RCU, as `count` namespaces end beside as many others."""
    wait = "synchronize_rcu_expedited"
    with reaping() as reaper:
        fleet, staying = Fleet("empty", range(count)), Fleet("container", range(count))
        let_settle()
        with tracing.record_calls(
            "cleanup_net", tracing.Probe(wait, condition=BY_CLEANUP)
        ) as calls:
            reaper.destroy(fleet)
        reaper.release(staying)
    return sum(length for _, length in tracing.spans(calls, until=wait))


def closing_loopback() -> float:
    os.unshare(os.CLONE_NEWNET)
    return cost_of_flapping("addrconf_notify", "lo")


def flapping_a_port(function: str, ports: int) -> float:
    os.unshare(os.CLONE_NEWNET)
    ip(["link add br0 up type bridge"])
    ip(f"link add port{number} up master br0 type dummy" for number in range(ports))
    ip(["link set port0 down"])
    return cost_of_flapping(function, "port0")


def deleting(function: str, options: str) -> float:
    """The function's share of deleting a device that has those options."""
    os.unshare(os.CLONE_NEWNET)
    ip(["link add br0 up type bridge"])
    links = Links()

    def add_and_delete() -> None:
        ip([f"link add doomed group 1 {options}"])
        links.delete_group(1)

    # The function may be in the device's module.
    add_and_delete()
    return tracing.quickest_call(function, add_and_delete)
