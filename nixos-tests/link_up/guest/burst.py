"""A change of carrier on the NIC, spreading to the VLANs on it."""

import socket
import time
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import TypedDict

from netproof.guest import tracing
from netproof.guest.bystander import beside, keep_taking_rtnl
from netproof.guest.system import run
from netproof.linux.files import read
from netproof.linux.rtnetlink import Event

from . import vlans
from .linkwatch import NIC, Linkwatch, dummy, set_cable
from .listener import count_link_messages

_ETH_P_EXPERIMENTAL = 0x88B5
_REGULAR_PASS, _EARLY_PASS = "linkwatch_event", "linkwatch_early_event"


class Count(TypedDict):
    vlans_reported: int
    during_burst: int
    # Hits for an action that must register, which shows that the probe works.
    during_control: int


class Turns(TypedDict):
    vlans_reported: int
    passes: int
    bystander_turns: int
    longest_wait: float


def _is_last_of(waiting: set[int], event: Event, *, running: bool) -> bool:
    if event.running == running:
        waiting.discard(event.ifindex)
    return not waiting


class _Trunk:
    def __init__(self, *, ends_running: bool) -> None:
        self.watch = Linkwatch()
        self.vlans = vlans.indexes(NIC)
        self._ifindex = self.watch.open_nic()
        self._ends_running = ends_running
        if ends_running:
            set_cable(plugged=False)
        self.watch.links.poll(self._ifindex)
        vlans.settle(self.vlans)

    def spread(self) -> tuple[float, list[Event]]:
        """Change the carrier. Returns when, and the events from the first VLAN's to the last's."""
        listener = self.watch.listener
        is_last = partial(_is_last_of, set(self.vlans), running=self._ends_running)
        changed = set_cable(plugged=self._ends_running)
        last = listener.wait(is_last)
        first = listener.wait(lambda event: event.ifindex in self.vlans)
        return changed, listener.events[first : last + 1]

    def reported(self, events: list[Event]) -> int:
        return sum(event.ifindex in self.vlans for event in events)


def _kinds_of_pass() -> list[str]:
    symbols = read("/proc/kallsyms").split()
    return [kind for kind in (_REGULAR_PASS, _EARLY_PASS) if kind in symbols]


def seconds_to_each_vlan() -> list[float]:
    trunk = _Trunk(ends_running=True)
    trunk.watch.start_window()
    changed, events = trunk.spread()
    return [event.time - changed for event in events if event.ifindex in trunk.vlans]


def on_a_dummy(count: int, samples: int) -> list[list[float]]:
    """Return the seconds to each VLAN, for a trunk whose carrier needs no hypervisor."""
    watch, lower = Linkwatch(), dummy("lower")
    vlans.add("lower", count)
    ours = vlans.indexes("lower")

    def spread() -> list[float]:
        watch.links.set_carrier(lower, on=False)
        watch.links.poll(lower)
        vlans.settle(ours)
        watch.start_window()
        changed, waiting = time.monotonic(), set(ours)
        watch.links.set_carrier(lower, on=True)
        watch.listener.wait(partial(_is_last_of, waiting, running=True))
        return [each.time - changed for each in watch.listener.events if each.ifindex in ours]

    bursts = [spread() for _ in range(samples)]
    run("ip", "link", "delete", "lower")
    return bursts


def loss_on_a_dummy(count: int, samples: int) -> list[float]:
    """Return the seconds that the kernel works at a loss of carrier, with no rate limit between."""
    watch, lower = Linkwatch(), dummy("lower")
    vlans.add("lower", count)
    ours = vlans.indexes("lower")

    def change(*, on: bool) -> float:
        started = time.monotonic()
        watch.links.set_carrier(lower, on=on)
        watch.links.poll(lower)
        vlans.settle(ours)
        return time.monotonic() - started

    losses = []
    for _ in range(samples):
        change(on=True)
        watch.start_window()
        losses.append(change(on=False))
    run("ip", "link", "delete", "lower")
    return losses


def send_on_vlan_around_burst(name: str) -> None:
    """Send one frame without carrier, which is lost, and one as soon as the burst is over."""
    trunk = _Trunk(ends_running=True)
    with socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM) as sender:
        broadcast = (name, _ETH_P_EXPERIMENTAL, 0, 0, b"\xff" * 6)
        trunk.watch.start_window()
        with suppress(OSError):
            sender.sendto(bytes(64), broadcast)
        trunk.spread()
        sender.sendto(bytes(64), broadcast)


def delete_vlans_in_burst() -> None:
    trunk = _Trunk(ends_running=True)
    trunk.watch.start_window()
    set_cable(plugged=True)
    trunk.watch.listener.wait(lambda event: event.ifindex in trunk.vlans)
    vlans.remove_all()


def timer_waits() -> Count:
    """Count how often linkwatch stood still until the end of a window as carrier returned."""
    trunk = _Trunk(ends_running=True)
    # With only a few ticks to go, the timer and an early pass would race.
    for_long = f"work == {tracing.symbol_address('linkwatch_work'):#x} && delay > 25"
    put_off = tracing.Probe("queue_delayed_work_on", "work=$arg3 delay=$arg4", for_long)
    with tracing.record_calls(put_off, *_kinds_of_pass()) as calls:
        # A window that is started within another waits for the timer.
        for _ in range(3):
            trunk.watch.start_window()
        changed, events = trunk.spread()
    waits = [
        (first.time, second.time)
        for first, second in pairwise(calls)
        if (first.function, second.function) == (put_off.function, _REGULAR_PASS)
    ]
    return Count(
        vlans_reported=trunk.reported(events),
        during_burst=sum(changed < began < ended < events[-1].time for began, ended in waits),
        during_control=sum(ended < changed for _, ended in waits),
    )


def grace_periods(*, control_has_queue: bool) -> Count:
    """Count the waits for a grace period as carrier is lost."""
    trunk = _Trunk(ends_running=False)
    closable = dummy("closable")
    if control_has_queue:
        run("tc", "qdisc", "replace", "dev", "closable", "root", "pfifo")
    trunk.watch.start_window()
    with tracing.count_calls("synchronize_net") as waits:
        trunk.watch.links.set_up(closable, up=False)
        control = waits.hits
        _, events = trunk.spread()
        during = waits.hits - control
    trunk.watch.links.set_up(closable, up=True)
    return Count(vlans_reported=trunk.reported(events), during_burst=during, during_control=control)


def rtnl_turns(*, ends_running: bool) -> Turns:
    """Watch another user of RTNL during a burst."""
    trunk = _Trunk(ends_running=ends_running)
    ifindex = dummy("bystander")
    with tracing.record_calls(*_kinds_of_pass()) as passes:
        trunk.watch.start_window()
        with beside(partial(keep_taking_rtnl, ifindex)) as longest:
            changed, events = trunk.spread()
    return Turns(
        vlans_reported=trunk.reported(events),
        passes=sum(each.time > changed for each in passes),
        bystander_turns=sum(event.ifindex == ifindex for event in events),
        longest_wait=longest[0],
    )


def messages_lost() -> float:
    """How many of a burst's messages a listener with the default buffer misses."""
    trunk = _Trunk(ends_running=True)
    trunk.watch.start_window()
    with beside(count_link_messages) as heard:
        trunk.spread()
    trunk.watch.listener.drain()
    return len(trunk.watch.listener.events) - heard[0]
