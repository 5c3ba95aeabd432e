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


def disabling_a_port(ports: int) -> float:
    os.unshare(os.CLONE_NEWNET)
    ip(["link add br0 up type bridge"])
    ip(f"link add port{number} up master br0 type dummy" for number in range(ports))
    return cost_of_flapping("br_stp_disable_port", "port0")


def deleting_a_port() -> float:
    """The bridge's share of that."""
    os.unshare(os.CLONE_NEWNET)
    ip(["link add br0 up type bridge"])
    links = Links()

    def add_and_delete() -> None:
        ip(["link add port group 1 master br0 type dummy"])
        links.delete_group(1)

    return tracing.quickest_call("br_del_if", add_and_delete)
