"""What the kernel has allocated, to tell whether a teardown left anything behind."""

import re
import socket
import time
from pathlib import Path

from netproof.guest.waiting import wait_for
from netproof.linux.files import read, write

from . import host, netfilter
from .containers import Fleet
from .reaper import Reaper

CACHES_OF_ANY_NAMESPACE = "net_namespace", "kernfs_node_cache", "proc_dir_entry"
# After 6.12 these go through kfree_rcu(), which gathers for seconds and has no barrier for us.
LAZY_CACHES = "net_bridge_fdb_entry", "fib6_node"
LAZY_SECONDS = 120
# Longer than kfree_rcu() gathers at a time.
_GATHERING_SECONDS = 6
SLAB_CACHES = *CACHES_OF_ANY_NAMESPACE, "nf_conntrack", *LAZY_CACHES
# Of a cache's growth while the namespaces lived, this share may be left.
SLAB_TOLERANCE = 0.05


def _objects(cache: str) -> int:
    # Free objects on a CPU's own lists count as used until the cache is shrunk.
    write(f"/sys/kernel/slab/{cache}/shrink", "1")
    return int(read(f"/sys/kernel/slab/{cache}/objects").split()[0])


def pings() -> int:
    """Count only these entries: those of closed TCP connections expire at times of their own."""
    return sum("id=" in flow for flow in netfilter.flows())


def take() -> dict[str, int]:
    own = {"host devices": len(socket.if_nameindex()), "host conntrack entries": pings()}
    return own | {cache: _objects(cache) for cache in SLAB_CACHES}


def take_at_rest(reaper: Reaper) -> dict[str, int]:
    """First drop the host's entries for past pings, as a runtime would."""
    netfilter.forget_connections(host.PING_MARK)
    # A namespace's own memory is freed by the next teardown, which also waits for RCU.
    for _ in range(2):
        reaper.destroy(Fleet("empty", [0]))
    return take()


def wait_for_earlier_frees() -> None:
    """What an earlier teardown has yet to free would hide as much of the next fleet's growth."""

    def freed() -> int:
        before = sum(map(_objects, LAZY_CACHES))
        time.sleep(_GATHERING_SECONDS)
        return before - sum(map(_objects, LAZY_CACHES))

    wait_for(f"no more objects freed from {LAZY_CACHES}", freed, lambda count: count <= 0)


def wait_for_lazy_frees(before: dict[str, int], peak: dict[str, int]) -> None:
    """A leak runs into the deadline, and then shows in the next inventory."""
    deadline = time.monotonic() + LAZY_SECONDS
    for cache in LAZY_CACHES:
        allowed = before[cache] + (peak[cache] - before[cache]) * SLAB_TOLERANCE
        while _objects(cache) > allowed and time.monotonic() < deadline:
            time.sleep(0.5)


def release_free_objects() -> None:
    """Caches keep what earlier work freed, and new objects would fill that without any growth."""
    for cache in Path("/sys/kernel/slab").iterdir():
        if not cache.is_symlink():
            write(f"{cache}/shrink", "1")


def kernel_bytes() -> int:
    sizes = re.findall(r"^(?:Slab|Percpu|VmallocUsed): +(\d+)", read("/proc/meminfo"), re.MULTILINE)
    return sum(map(int, sizes)) * 1024
