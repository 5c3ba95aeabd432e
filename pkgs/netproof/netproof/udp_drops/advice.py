"""From a socket's history to what should be changed."""

import math
from typing import Literal, NamedTuple, TypedDict

from netproof.udp_drops.history import History
from netproof.udp_drops.namespaces import Totals

# Room for a somewhat larger burst than was seen, and for guessing at a datagram's size.
MARGIN, GUESSED_MARGIN = 1.25, 2
ROUND_TO = 64 << 10
# Above this the kernel counts differently, and nobody should queue that much.
LARGEST_BUFFER = 1 << 30
SHORTEST_OVERLOAD_SECONDS = 2.0
# A queue that is emptied after each burst is seldom empty, so a few looks prove nothing.
FEWEST_OVERLOAD_LOOKS = 50
# What the kernel adds to a datagram, beyond rounding it up to a power of two.
_BOOKKEEPING_BYTES = 768
# A few drops are taken for datagrams of the largest size, up to this growth of the buffer.
_LARGEST_TRUESIZE, _CAUTIOUS_GROWTH = 68 << 10, 8

Verdict = Literal["raise_buffer", "reader_too_slow", "raise_udp_mem", "not_the_buffer", "none"]
Doubt = Literal["guessed_sizes", "guessed_origin", "unfinished_burst"]


class Sysctls(NamedTuple):
    rmem_default: int
    rmem_max: int


class Advice(TypedDict):
    verdict: Verdict
    # The limit that would have held, as the kernel counts it.
    buffer_bytes: int | None
    sysctls: dict[str, int]
    so_rcvbuf: int | None
    doubts: list[Doubt]


def _only(verdict: Verdict) -> Advice:
    return Advice(verdict=verdict, buffer_bytes=None, sysctls={}, so_rcvbuf=None, doubts=[])


def _guess_lost_bytes(history: History, totals: Totals) -> float:
    """Go by the namespace's mean packet. A queue also passes its limit by less than a datagram."""
    mean = totals.bytes_in / max(1, totals.packets_in)
    truesize = max(mean + _BOOKKEEPING_BYTES, history.peak_queue - history.limit)
    cautious = min(history.largest_burst * _LARGEST_TRUESIZE, history.limit * _CAUTIOUS_GROWTH)
    return max(cautious, history.largest_burst * truesize * GUESSED_MARGIN)


def _overload_seconds(history: History) -> float:
    """Return for how long it has been dropping without catching up, if it still is."""
    burst = history.burst
    # The watch's end would not do: the last round's other sockets can take seconds.
    if burst is None or burst.last_look - burst.last_drop > SHORTEST_OVERLOAD_SECONDS / 2:
        return 0
    return burst.last_drop - burst.began


def _settings_for(needed: int, history: History, now: Sysctls) -> Advice:
    advice = _only("raise_buffer")
    advice["buffer_bytes"] = needed
    set_by_application = history.set_by_application
    if set_by_application is None:
        set_by_application = history.limit != now.rmem_default
        advice["doubts"].append("guessed_origin")
    if set_by_application:
        # The kernel caps the request at rmem_max, and then doubles it.
        advice["so_rcvbuf"] = needed // 2
        if needed // 2 > now.rmem_max:
            advice["sysctls"]["net.core.rmem_max"] = needed // 2
    elif needed > now.rmem_default:
        advice["sysctls"]["net.core.rmem_default"] = needed
    return advice


def advise(history: History, totals: Totals | None, now: Sysctls) -> Advice:
    """`totals` stands in for events, if some or all were not recorded."""
    traced = history.traced.total()
    if not history.drops:
        return _only("none")
    if history.traced["udp_memory"] > history.traced["buffer_full"]:
        return _only("raise_udp_mem")
    if traced:
        # If no event is missing, the remaining drops had other causes.
        among = traced if totals else history.drops
        lost_bytes = history.largest_burst * history.traced_bytes / among * MARGIN
    elif totals and totals.memory_errors > totals.buffer_errors:
        return _only("raise_udp_mem")
    elif totals and totals.buffer_errors:
        lost_bytes = _guess_lost_bytes(history, totals)
    else:
        return _only("not_the_buffer")

    held = max(history.limit, history.peak_queue)
    needed = math.ceil((held + lost_bytes) / ROUND_TO) * ROUND_TO
    overload = _overload_seconds(history)
    is_well_seen = history.burst is not None and history.burst.looks >= FEWEST_OVERLOAD_LOOKS
    if needed > LARGEST_BUFFER or (overload >= SHORTEST_OVERLOAD_SECONDS and is_well_seen):
        return _only("reader_too_slow")
    advice = _settings_for(needed, history, now)
    if not traced:
        advice["doubts"].append("guessed_sizes")
    if overload:
        advice["doubts"].append("unfinished_burst")
    return advice


def agree(all_advice: list[Advice]) -> None:
    """A sysctl serves all sockets, so each is told the largest value that any needs."""
    largest: dict[str, int] = {}
    for advice in all_advice:
        for name, value in advice["sysctls"].items():
            largest[name] = max(value, largest.get(name, 0))
    for advice in all_advice:
        advice["sysctls"] = {name: largest[name] for name in advice["sysctls"]}
