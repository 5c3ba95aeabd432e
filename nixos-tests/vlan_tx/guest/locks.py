"""The locks of a VLAN's own transmit queues, and who takes them."""

from collections.abc import Callable
from functools import partial

from netproof.guest import tracing
from netproof.guest.layout import layout_of, offset_of

from . import senders
from .ways import WAYS, Way, cpus

_TRANSMIT = "dev_hard_start_xmit"


def _on(way: Way) -> tuple[str, str]:
    """Return a field and a condition that pick a device's calls of dev_hard_start_xmit()."""
    return f"device=+{offset_of('net_device', 'name')}($arg2):string", f'device == "{way.device}"'


def locks_of(way: Way) -> dict[int, str]:
    """Name the locks, by address, of each queue that the CPUs' senders reach."""
    device, condition = _on(way)
    fields = f"{device} queue=$arg3 qdisc=+{offset_of('netdev_queue', 'qdisc')}($arg3)"
    with tracing.count_calls(_TRANSMIT, fields, condition, "queue,qdisc") as calls:
        senders.numbered_from_all(way, 1)
        found = sorted((int(queue), int(qdisc)) for queue, qdisc in calls.rows)
    if not found:
        raise RuntimeError(f"no packet was seen on {way.device}")
    root_lock = offset_of("Qdisc", "q") + offset_of("qdisc_skb_head", "lock")
    names = {}
    for number, (queue, qdisc) in enumerate(found):
        place = f"{way.device} queue {number}"
        names[queue + offset_of("netdev_queue", "_xmit_lock")] = f"_xmit_lock of {place}"
        names[qdisc + root_lock] = f"qdisc lock of {place}"
        if busylock := layout_of("Qdisc").members.get("busylock"):
            names[qdisc + busylock.offset] = f"busylock of {place}"
    return names


def calls_by_lock(
    function: str, way: Way, action: Callable[[], object]
) -> dict[str, dict[str, int]]:
    """Count a function of a lock, for each of the way's locks and each CPU."""
    names = locks_of(way)
    ours = " || ".join(f"lock == {address}" for address in names)
    with tracing.count_calls(function, "lock=$arg1", ours, "lock,common_cpu") as calls:
        action()
        counted: dict[str, dict[str, int]] = {}
        for (lock, cpu), hits in calls.rows.items():
            counted.setdefault(names[int(lock)], {})[cpu] = hits
        return counted


def taken(name: str, packets: int) -> dict[str, dict[str, int]]:
    """The CPUs take turns: on Linux 7.3, one that meets another leaves the lock to that one."""
    way = WAYS[name]

    def send() -> None:
        for cpu in cpus():
            senders.on_each_cpu(partial(senders.numbered, way, packets), [cpu])

    return calls_by_lock("_raw_spin_lock", way, send)


def is_lockless(name: str) -> bool:
    """ethtool showed this flag as tx-lockless until Linux 6.11. Now only the kernel knows."""
    way, flag = WAYS[name], layout_of("net_device").members["lltx"]
    device, condition = _on(way)
    fields = f"{device} lltx=+{flag.offset}($arg2):b1@{flag.bit}/{flag.size * 8}"
    with tracing.count_calls(_TRANSMIT, fields, condition, "lltx") as calls:
        senders.numbered(way, 1, 0)
        ((value,),) = calls.rows
    return value == "1"
