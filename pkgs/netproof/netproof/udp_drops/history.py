"""What one socket went through while it was watched."""

from collections import Counter
from dataclasses import dataclass, field

from netproof.udp_drops.namespaces import Namespace
from netproof.udp_drops.sockets import Sample
from netproof.udp_drops.sources import Cause, Event


@dataclass
class Burst:
    """A run of drops, from the first until the queue is seen empty."""

    began: float
    last_drop: float
    last_look: float
    drops: int = 0
    # How often its queue was looked at, and was not empty.
    looks: int = 0


@dataclass
class History:
    namespace: int
    address: str
    # Unknown for a namespace that has neither a name nor a process.
    home: Namespace | None = None
    # The socket's own counter when it was found. None until it has been sampled.
    first_count: int | None = None
    # A probe's events for these drops name only the port.
    dropped_unsampled: bool = False
    inode: int | None = None
    limit: int = 0
    peak_queue: int = 0
    counted: int = 0
    traced: Counter[Cause] = field(default_factory=Counter)
    traced_bytes: int = 0
    times_full: int = 0
    set_by_application: bool | None = None
    processes: list[tuple[int, str]] | None = None
    burst: Burst | None = None
    largest_burst: int = 0
    _drops_in_bursts: int = 0

    @property
    def drops(self) -> int:
        """Events can be lost, and a socket can close between two samples."""
        return max(self.counted, self.traced.total())

    @property
    def port(self) -> tuple[int, str]:
        return self.namespace, self.address.rpartition(":")[2]

    @property
    def is_troubled(self) -> bool:
        return bool(self.drops or self.times_full)

    def add_event(self, event: Event) -> None:
        self.limit, self.set_by_application = event.limit, event.set_by_application
        if event.cause is None:
            self.times_full += 1
            self.peak_queue = max(self.peak_queue, event.queued + event.truesize)
        else:
            self.traced[event.cause] += 1
            self.traced_bytes += event.truesize
            self.peak_queue = max(self.peak_queue, event.queued)

    def add_sample(self, sample: Sample, *, is_new: bool) -> None:
        """All drops of a new socket happened during the watch."""
        if self.first_count is None:
            self.first_count = 0 if is_new else sample.drops
            self.dropped_unsampled = is_new and sample.drops > 0
        self.inode, self.address, self.limit = sample.inode, sample.address, sample.limit
        self.peak_queue = max(self.peak_queue, sample.queued)
        self.counted = (sample.drops - self.first_count) % 2**32

    def end_round(self, now: float, *, is_empty: bool) -> None:
        """Put the drops since the last look at the queue into a burst."""
        self.gather(now)
        if is_empty:
            self.burst = None
        elif self.burst:
            self.burst.looks += 1
            self.burst.last_look = now

    def end_round_unseen(self, now: float, *, has_unread_events: bool) -> None:
        """The socket has closed, so only its events can tell that its burst is over."""
        if not self.gather(now) and not has_unread_events:
            self.burst = None
        elif self.burst:
            self.burst.last_look = now

    def gather(self, now: float) -> int:
        """Add the new drops to the present burst, and return their number."""
        fresh, self._drops_in_bursts = self.drops - self._drops_in_bursts, self.drops
        if fresh:
            self.burst = self.burst or Burst(began=now, last_drop=now, last_look=now)
            self.burst.drops += fresh
            self.burst.last_drop = now
            self.largest_burst = max(self.largest_burst, self.burst.drops)
        return fresh

    def absorb(self, early: "History") -> None:
        """Take over the events from before this socket could be told from others."""
        known = self.drops
        self.traced += early.traced
        # A sample in the middle of a burst has counted only a part of it.
        self.largest_burst += self.drops - known
        self.traced_bytes += early.traced_bytes
        self.peak_queue = max(self.peak_queue, early.peak_queue)
        self.set_by_application = early.set_by_application
