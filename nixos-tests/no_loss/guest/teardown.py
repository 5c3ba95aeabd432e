"""Containers stop while their macvlans' parent is deleted. For the instruction clock."""

import json
import os
import random
import re
import resource
import select
import socket
import time
from contextlib import suppress
from typing import TypedDict

from netproof.guest.system import ip, output
from netproof.linux import netlink
from netproof.linux.namespaces import OWN_NAMESPACE, ROOT_NAMESPACE, network_namespace
from netproof.linux.rtnetlink import IFINFOMSG, RTM_DELLINK, RTMGRP_LINK, Links

from . import frames
from .stage import QUIET_SECONDS, isolate, setting
from .taps import Tap

_FIRST_PORT, _PARENT_GROUP = 1000, 17
_SURVIVORS = 4
_DEADLINE_SECONDS = 300
_KERN_WARNING = 4


class Aftermath(TypedDict):
    # The containers whose port was announced as deleted, in order of their numbers.
    heard: list[int]
    stopped: list[int]
    survivors: list[int]
    # For each of the host's tables, the containers that it has.
    before: dict[str, list[int]]
    after: dict[str, list[int]]
    log: list[str]


def _start(count: int) -> list[int]:
    """Return the namespaces. Each has a macvlan, and a veth on the host's bridge."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    namespaces = []
    with network_namespace(OWN_NAMESPACE):
        for _ in range(count):
            os.unshare(os.CLONE_NEWNET)
            namespaces.append(os.open(OWN_NAMESPACE, os.O_RDONLY))
    paths = [f"/proc/{os.getpid()}/fd/{each}" for each in namespaces]
    with network_namespace(ROOT_NAMESPACE):
        ip(f"link add mv link parent netns {path} type macvlan" for path in paths)
    ip(["link add br0 up type bridge mcast_snooping 0"])
    ip(
        command
        for number, path in enumerate(paths)
        for command in (
            f"link add c{number} index {_FIRST_PORT + number} master br0 up"
            f" type veth peer name eth0 netns {path}",
            f"route add fd00:{number:x}::/64 dev c{number}",
            f"neighbour add fd00::1 lladdr {frames.mac(number).hex(':')} dev c{number}",
        )
    )
    return namespaces


def _tables() -> dict[str, list[int]]:
    def numbers(table: str, key: str) -> list[int]:
        names = (row.get(key, "") for row in json.loads(output(f"ip -json {table}")))
        return sorted(int(name[1:]) for name in names if re.fullmatch(r"c\d+", name))

    return {
        "links": numbers("link", "ifname"),
        "routes": numbers("-6 route show proto boot", "dev"),
        "neighbours": numbers("-6 neighbour show nud permanent", "dev"),
    }


def _hear_deletions(listener: socket.socket, heard: list[int], count: int) -> None:
    while len(heard) < count and select.select([listener], [], [], _DEADLINE_SECONDS)[0]:
        data = listener.recv(netlink.MAX_MESSAGE)
        for kind, offset in netlink.split_messages(data):
            family, _, ifindex, _, _ = IFINFOMSG.unpack_from(data, offset)
            if kind == RTM_DELLINK and family == socket.AF_UNSPEC:
                heard.append(ifindex - _FIRST_PORT)


def _complaints(log: int) -> list[str]:
    lines = []
    with suppress(BlockingIOError):
        while record := os.read(log, 8192).decode():
            if int(record.partition(",")[0]) <= _KERN_WARNING:
                lines.append(record.partition(";")[2].strip())
    # The emulator's timers draw warnings of their own.
    return [line for line in lines if not line.startswith(("hrtimer:", "clocksource:", "sched:"))]


def stop_containers(count: int, patience_seconds: int, seed: int) -> Aftermath:
    """The kernel complains of a device that stays in use for `patience_seconds`."""
    isolate(ipv6=True)
    # A device stacked on one in any other namespace takes another path through the kernel.
    with network_namespace(ROOT_NAMESPACE):
        parent, root_links = Tap("parent"), Links()
        ip([f"link set {parent.name} group {_PARENT_GROUP}"])
    namespaces = _start(count + _SURVIVORS)
    numbers = random.Random(seed).sample(range(len(namespaces)), len(namespaces))
    before = _tables()
    time.sleep(QUIET_SECONDS)

    log = os.open("/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK)
    os.lseek(log, 0, os.SEEK_END)
    listener = netlink.subscribe(socket.NETLINK_ROUTE, RTMGRP_LINK)
    heard: list[int] = []
    patience = setting("/proc/sys/net/core/netdev_unregister_timeout_secs", patience_seconds)
    # Grace periods that are not expedited make a small batch last as long as a huge one.
    with network_namespace(ROOT_NAMESPACE), patience, setting("/sys/kernel/rcu_normal", 1):
        for number in numbers[:count]:
            os.close(namespaces[number])
        # The first few to stop form a batch of their own.
        _hear_deletions(listener, heard, count // 4)
        root_links.delete_group(_PARENT_GROUP)
        _hear_deletions(listener, heard, count)
        time.sleep(patience_seconds + QUIET_SECONDS)
    return Aftermath(
        heard=sorted(heard),
        stopped=sorted(numbers[:count]),
        survivors=sorted(numbers[count:]),
        before=before,
        after=_tables(),
        log=_complaints(log),
    )
