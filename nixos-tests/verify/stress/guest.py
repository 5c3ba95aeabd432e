"""Runs the workers, and counts in the kernel what they achieved."""

import faulthandler
import os
import random
import signal
import sys
import time
from contextlib import ExitStack, suppress
from multiprocessing import get_context

from netproof.guest import tracing
from netproof.guest.system import pin
from netproof.linux.files import write

from . import faults
from .moves import MOVES, Worker, set_up, tear_down

WORKERS_PER_CPU = 2
MOVE_LIMIT_SECONDS = 600
CALLS = {
    "namespace batches": "cleanup_net",
    "ports removed": "br_del_if",
    "VLANs deleted": "unregister_vlan_dev",
    "VLAN packets": "vlan_dev_hard_start_xmit",
    "link events": "linkwatch_fire_event",
    "connections": "__nf_conntrack_confirm",
    "devices moved": "netdev_change_owner",
    "tunnel sockets released": "udp_tunnel_sock_release",
    "fdb dumps": "br_fdb_dump",
    "IPv4 flushes": "fib_flush",
    "IPv6 routes deleted": "fib6_del",
    "VXLAN dumps": "vxlan_fdb_dump",
    "VXLAN packets": "vxlan_xmit",
}
EVENTS = {
    "addresses learnt or moved": "bridge/br_fdb_update",
    "modules unloaded": "module/module_free",
    "datagrams dropped": "udp/udp_fail_queue_rcv_skb",
}


def _work(seed: str, cpu: int, deadline: float) -> None:
    """Each worker makes every move once, however slow the machine is."""
    pin(cpu)
    # On the console, the kernel's messages would push a traceback out of the error.
    sys.stderr = sys.stdout
    # The kernel reports no task that spins preemptibly or sleeps interruptibly for ever.
    faulthandler.register(signal.SIGALRM, chain=True)
    worker = Worker(random.Random(seed))
    has_made_all = False
    while True:
        for move in worker.dice.sample(MOVES, len(MOVES)):
            signal.alarm(MOVE_LIMIT_SECONDS)
            # Another worker may have taken the device away, or an allocation was made to fail.
            with suppress(OSError):
                move(worker)
            if has_made_all and time.monotonic() > deadline:
                return
        has_made_all = True


def race(seed: int, seconds: float) -> dict[str, int]:
    write("/proc/sys/kernel/printk", "5")
    set_up()
    with ExitStack() as stack:
        counters = {
            name: stack.enter_context(count(target))
            for count, targets in ((tracing.count_calls, CALLS), (tracing.count_events, EVENTS))
            for name, target in targets.items()
        }
        faults.arm()
        deadline = time.monotonic() + seconds
        workers = [
            get_context("fork").Process(
                target=_work, args=(f"{seed} {cpu} {number}", cpu, deadline)
            )
            for cpu in sorted(os.sched_getaffinity(0))
            for number in range(WORKERS_PER_CPU)
        ]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        seen = {name: counter.hits for name, counter in counters.items()}
    if any(worker.exitcode for worker in workers):
        raise RuntimeError("a worker crashed or got stuck; its traceback is above")
    seen["allocations failed"] = faults.disarm()
    tear_down()
    return seen
