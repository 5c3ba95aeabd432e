"""A mass teardown on a busy host, and everything that can be observed about it."""

from collections import Counter
from typing import TypedDict

from netproof.guest import tracing
from netproof.guest.bystander import beside

from . import events, host, inventory
from .containers import Fleet, Kind
from .counts import HOLD_PROBES, REMOVAL, largest_hold
from .newcomers import keep_starting_containers
from .reaper import let_settle, reaping
from .survivors import State, surviving


class Observations(TypedDict):
    before: dict[str, int]
    peak: dict[str, int]
    after: dict[str, int]
    # The host's entries for pings just after the teardown, before it flushes them.
    pings_kept: int
    survivors_before: State
    survivors_after: State
    # Each distinct sequence of events, and how many of the dying ports had it.
    port_stories: list[tuple[list[str], int]]
    nsids_deleted: int
    # Deletions announced for the bridges and for the survivors' ports.
    survivors_deletions: list[str]
    # Containers that were started between the first device's removal and the last one's.
    started_in_between: int
    most_devices_in_one_hold: int


def tear_down(kind: Kind, count: int) -> Observations:
    if kind == "container":
        inventory.wait_for_earlier_frees()
    with reaping() as reaper, surviving(reaper) as survivors:
        before = inventory.take_at_rest(reaper)
        dying = Fleet(kind, range(count))
        ports = dying.ports
        let_settle()
        peak = inventory.take()

        with survivors.sending():
            survivors_before = survivors.state()

            with beside(keep_starting_containers) as starts:
                chronicle = events.Chronicle()
                with tracing.record_calls(*HOLD_PROBES) as calls:
                    reaper.destroy(dying)
                stories = chronicle.by_device()
            reaper.expect(len(starts[0]))
            reaper.wait()

            survivors.wait_for_traffic(survivors.state()["connections"])
            survivors_after = survivors.state()
        pings_kept = inventory.pings()
        if kind == "container":
            inventory.wait_for_lazy_frees(before, peak)
        after = inventory.take_at_rest(reaper)

    living = [*survivors.ports, *(bridge.ifindex for bridge in host.BRIDGES)]
    removals = [call.time for call in calls if call.function == REMOVAL]
    distinct = Counter(tuple(stories[port]) for port in ports)
    return Observations(
        before=before,
        peak=peak,
        after=after,
        pings_kept=pings_kept,
        survivors_before=survivors_before,
        survivors_after=survivors_after,
        port_stories=[(list(story), times) for story, times in distinct.most_common()],
        nsids_deleted=stories[events.NO_DEVICE].count("del nsid"),
        survivors_deletions=[
            event for ifindex in living for event in stories[ifindex] if event.startswith("del")
        ],
        started_in_between=sum(
            removals[0] < began and ended < removals[-1] for began, ended in starts[0]
        ),
        most_devices_in_one_hold=largest_hold(calls),
    )
