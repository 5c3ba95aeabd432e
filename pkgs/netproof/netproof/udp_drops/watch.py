"""Samples all sockets in rounds, and adds the events that came in between."""

import heapq
import time
from collections.abc import Callable, Iterable

from netproof.udp_drops import sockets
from netproof.udp_drops.history import History
from netproof.udp_drops.namespaces import Namespace, Namespaces
from netproof.udp_drops.sources import Source

ROUND_SECONDS = 0.02
# On a host with many sockets, rounds are spaced out to take a fifth of a CPU.
REST_PER_BUSY_SECOND = 4
SEARCH_SECONDS = 1.0
# Between such rounds, this many of the sockets that drop most are still sampled.
MOST_FOLLOWED = 8
_BYTES_PER_ROUND, _BYTES_AT_THE_END = 1 << 18, 1 << 24


class Watch:
    def __init__(self, source: Source | None) -> None:
        self.namespaces = Namespaces()
        # By cookie. A probe sees none until the socket has been sampled, and goes by port.
        self.histories: dict[int | tuple[int, str], History] = {}
        self.lost_events = False
        self._source = source
        self._followed: list[History] = []
        self.namespaces.search()
        self._round(is_first=True)
        self._forget_events_before_the_first_sample()
        self.began = self.ended = time.monotonic()

    def run(self, seconds: float, is_interrupted: Callable[[], bool]) -> None:
        searched = resting_until = self.began
        while (now := time.monotonic()) < self.began + seconds and not is_interrupted():
            if now >= resting_until:
                started = time.process_time()
                self._round()
                if now - searched > SEARCH_SECONDS:
                    self.namespaces.search()
                    searched = now
                busy = time.process_time() - started
                resting_until = time.monotonic() + busy * REST_PER_BUSY_SECOND
            else:
                self._follow()
            time.sleep(ROUND_SECONDS)
        self.namespaces.search()
        self._round()
        self._read_events(_BYTES_AT_THE_END)
        for history in self.histories.values():
            history.gather(self.ended)
        self.namespaces.close()
        self._place_early_events()

    def _round(self, *, is_first: bool = False) -> None:
        # Events come first, so that a queue seen empty was empty after them.
        self._read_events(_BYTES_PER_ROUND)
        seen: set[int] = set()
        for namespace in self.namespaces.by_inode.values():
            seen |= self._take(namespace, namespace.samples(), is_first=is_first)
        self.ended = time.monotonic()
        has_unread_events = self._source is not None and self._source.buffer.has_more
        for key in self.histories.keys() - seen:
            history = self.histories[key]
            history.end_round_unseen(self.ended, has_unread_events=has_unread_events)
            # A resolver opens a socket for each query. But a dump can also skip an open one.
            if not history.is_troubled and not history.first_count:
                del self.histories[key]
        troubled = (self.histories[each] for each in seen if self.histories[each].is_troubled)
        self._followed = heapq.nlargest(MOST_FOLLOWED, troubled, key=lambda each: each.drops)
        self._find_processes()

    def _follow(self) -> None:
        self._read_events(_BYTES_PER_ROUND)
        for inode, port in {each.port for each in self._followed}:
            if namespace := self.namespaces.by_inode.get(inode):
                self._take(namespace, namespace.samples(int(port)))

    def _take(
        self, namespace: Namespace, samples: Iterable[sockets.Sample], *, is_first: bool = False
    ) -> set[int]:
        """Return the sockets' cookies."""
        cookies = set()
        for sample in samples:
            history = self._history_of(sample.cookie, namespace.inode, sample.address)
            history.add_sample(sample, is_new=not is_first)
            history.end_round(time.monotonic(), is_empty=not sample.queued)
            cookies.add(sample.cookie)
        return cookies

    def _history_of(self, cookie: int, namespace: int, address: str) -> History:
        fresh = History(namespace, address)
        history = self.histories.setdefault(cookie or fresh.port, fresh)
        history.home = history.home or self.namespaces.by_inode.get(namespace)
        return history

    def _read_events(self, most_bytes: int) -> None:
        if self._source is None:
            return
        for line in self._source.buffer.lines(most_bytes):
            try:
                event = self._source.parse(line)
            except (KeyError, ValueError):
                # Such as the kernel's note of an overflow.
                self.lost_events = True
            else:
                self._history_of(event.cookie, event.namespace, event.address).add_event(event)

    def _forget_events_before_the_first_sample(self) -> None:
        """They name only a port, and no counter has them, so they would pass for another socket."""
        self._read_events(_BYTES_AT_THE_END)
        for port in {each.port for each in self.histories.values() if each.inode is not None}:
            self.histories.pop(port, None)

    def _place_early_events(self) -> None:
        """Give them to the socket on their port that lacks events, unless there are several."""
        for key in [key for key in self.histories if isinstance(key, tuple)]:
            lacking = [
                each
                for each in self.histories.values()
                if each.port == key
                and (each.dropped_unsampled or each.counted > each.traced.total())
            ]
            if lacking:
                early = self.histories.pop(key)
                if len(lacking) == 1:
                    lacking[0].absorb(early)
                else:
                    self.lost_events = True

    def _find_processes(self) -> None:
        """At a socket's first drop, since the process may be gone by the end."""
        unowned = {
            history.inode: history
            for history in self.histories.values()
            if history.inode and history.processes is None and history.is_troubled
        }
        if unowned:
            for inode, processes in sockets.owners(set(unowned)).items():
                unowned[inode].processes = processes
