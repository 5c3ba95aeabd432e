"""Trials on one link: which event comes first, and how long it takes."""

import time

from netproof.guest.waiting import Deadline

from .cases import CASES
from .linkwatch import Linkwatch


def overtakes_sentinel(case_name: str, trials: int) -> list[bool]:
    """For each trial, whether the link's report passed an earlier, limited event."""
    watch = Linkwatch()
    outcomes: list[bool] = []
    with CASES[case_name](watch) as case:
        deadline = Deadline(f"{trials} trials that fit into their window")
        while len(outcomes) < trials:
            deadline.check(len(outcomes))
            watch.start_window()
            watch.queue_sentinel()
            case.change()
            # On a slow machine the window can end before the change is made.
            in_time = not watch.sentinel_has_arrived()
            report = watch.listener.wait_for_link(case.ifindex, running=case.ends_running)
            sentinel = watch.wait_for_sentinel()
            if in_time:
                outcomes.append(report < sentinel)
            case.undo()
    return outcomes


def delays(case_name: str, phases: list[float]) -> list[float]:
    """Seconds from change to report, for a change at each offset into a window."""
    watch = Linkwatch()
    samples = []
    with CASES[case_name](watch) as case:
        # An emulator translates code on first use, so one trial goes unrecorded.
        for phase in [0, *phases]:
            watch.start_window()
            time.sleep(phase)
            changed = case.change()
            report = watch.listener.wait_for_link(case.ifindex, running=case.ends_running)
            samples.append(watch.listener.events[report].time - changed)
            case.undo()
    return samples[1:]
