"""Times an action on the instruction clock."""

import time
from collections.abc import Callable


def timed(action: Callable[[], object]) -> float:
    started = time.monotonic()
    action()
    return time.monotonic() - started


def let_rcu_finish() -> None:
    """The table also grows in the background."""
    time.sleep(0.5)


def timed_at_rest(action: Callable[[], object]) -> float:
    let_rcu_finish()
    return timed(action)
