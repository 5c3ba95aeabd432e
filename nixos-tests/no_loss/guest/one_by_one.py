"""Hundreds of requests in a row, and a slow listener. For the instruction clock.

On stock each request waits for RCU, and only that gives the listener time to read.
"""

import os
import socket
import time
from collections.abc import Callable
from typing import TypedDict

from netproof.guest.system import ip
from netproof.linux.namespaces import OWN_NAMESPACE, network_namespace
from netproof.linux.rtnetlink import RTM_DELLINK, RTM_NEWLINK, RTMGRP_LINK, Links

from .listeners import Habit, Tally, bytes_queued, hear, overhear, subscribe
from .stage import QUIET_SECONDS, isolate

_FIRST_INDEX = 100
_NETLINK_KOBJECT_UEVENT, _KERNEL_UEVENTS = 15, 1
# Stock's waits take two ticks of 4 ms or more.
_SLOW = Habit(RTMGRP_LINK, batch=1, rest=0.006)
_LESS_THAN_A_TICK = 0.003


class Sleep(TypedDict):
    slow_deletions_heard: int
    stock_holds: int


def _add(count: int, kind: str, *, where: str = "") -> range:
    """`kind` may use {index}."""
    indexes = range(_FIRST_INDEX, _FIRST_INDEX + count)
    ip(f"link add d{each} index {each} {where} {kind.format(index=each)}" for each in indexes)
    return indexes


def _for_each(indexes: range, request: Callable[[int], object]) -> Callable[[], object]:
    return lambda: [request(index) for index in indexes]


def _another_namespace() -> int:
    with network_namespace(OWN_NAMESPACE):
        isolate()
        return os.open(OWN_NAMESPACE, os.O_RDONLY)


def deletions(count: int) -> Tally:
    isolate()
    return hear(
        _SLOW, RTM_DELLINK, count, _for_each(_add(count, "type dummy"), Links().delete_link)
    )


def uevents_of_deletions(count: int) -> Tally:
    """A dummy's two queues have events too."""
    isolate()
    habit = Habit(_KERNEL_UEVENTS, batch=1, rest=0.002, protocol=_NETLINK_KOBJECT_UEVENT)
    messages, overruns = overhear(habit, _for_each(_add(count, "type dummy"), Links().delete_link))
    return Tally(
        missed=count - sum(b"\0INTERFACE=" in each for each in messages), overruns=overruns
    )


def _moves(count: int, *, heard_at_home: bool) -> Tally:
    isolate()
    target, links = _another_namespace(), Links()
    move = _for_each(_add(count, "type dummy"), lambda each: links.move(each, target, f"d{each}"))
    if heard_at_home:
        return hear(_SLOW, RTM_DELLINK, count, move)
    os.setns(target, os.CLONE_NEWNET)
    return hear(_SLOW, RTM_NEWLINK, count, move)


def departures(count: int) -> Tally:
    return _moves(count, heard_at_home=True)


def arrivals(count: int) -> Tally:
    return _moves(count, heard_at_home=False)


def vrf_deletions(count: int) -> Tally:
    """The listener needs all three of stock's waits."""
    isolate()
    delete = _for_each(_add(count, "type vrf table {index}"), Links().delete_link)
    return hear(_SLOW._replace(rest=0.03), RTM_DELLINK, count, delete)


def deletions_beside_a_sleeper() -> Sleep:
    """A deletion that does not wait for the tick fills the buffer and buys the sleeper no time."""
    isolate()
    indexes, links, slow = _add(150, "type dummy"), Links(), 0
    time.sleep(QUIET_SECONDS)
    with subscribe(Habit(RTMGRP_LINK)) as sleeper:
        for number, index in enumerate(indexes):
            before, started = bytes_queued(sleeper), time.monotonic()
            links.delete_link(index)
            if bytes_queued(sleeper) == before:
                buffer = sleeper.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF)
                return Sleep(slow_deletions_heard=slow, stock_holds=buffer * number // before)
            slow += time.monotonic() - started > _LESS_THAN_A_TICK
    raise RuntimeError(f"{len(indexes)} deletions did not fill the buffer")


def vxlan_closings(count: int) -> Tally:
    """Their sockets stay in a namespace that has no listener."""
    isolate()
    target = _another_namespace()
    where = f"netns /proc/{os.getpid()}/fd/{target}"
    indexes = _add(count, "type vxlan id 1 dstport 4{index}", where=where)
    # The devices would end with the namespace of their sockets.
    os.open(OWN_NAMESPACE, os.O_RDONLY)
    os.setns(target, os.CLONE_NEWNET)
    links = Links()
    for index in indexes:
        links.set_up(index, up=True)
    close = _for_each(indexes, lambda index: links.set_up(index, up=False))
    return hear(_SLOW, RTM_NEWLINK, count, close)
