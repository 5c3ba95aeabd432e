"""The result of a watch, as JSON and as text. docs/udp-drops.md describes the JSON."""

import textwrap
from typing import TypedDict

from netproof.udp_drops.advice import Advice, Sysctls, advise, agree
from netproof.udp_drops.history import History
from netproof.udp_drops.watch import Watch

FORMAT_VERSION = 1
_CAUSES = {
    "buffer_full": "buffer full",
    "udp_memory": "UDP out of memory",
    "other": "other, such as a bad checksum or a filter",
    "unknown": "cause not recorded",
}
_VERDICTS = {
    "none": "The buffer filled up, but nothing was dropped yet.",
    "reader_too_slow": "The reader is too slow for any buffer. Read faster,"
    " share the port among readers with SO_REUSEPORT, or send less.",
    "raise_udp_mem": "All UDP sockets together, or this socket's cgroup, ran out of memory."
    " On the host, raise net.ipv4.udp_mem or the cgroup's limit.",
    "not_the_buffer": "The receive buffer is not the cause, so a larger one will not help.",
}
_DOUBTS = {
    "guessed_sizes": "The cause and the datagrams' size are guesses. Watch again afterwards.",
    "guessed_origin": "Whether the application sets SO_RCVBUF is a guess: rmem_default applies"
    " if it does not, and rmem_max if it does.",
    "unfinished_burst": "The drops had not ended, so the reader may be too slow. Watch for longer.",
}


class Process(TypedDict):
    pid: int
    name: str


class Socket(TypedDict):
    namespace: int
    namespace_name: str | None
    processes: list[Process]
    address: str
    drops: int
    drops_by_cause: dict[str, int]
    times_full: int
    peak_queue: int
    limit: int
    advice: Advice


class Findings(TypedDict):
    format_version: int
    seconds: float
    source: str
    missing: list[str]
    rmem_default: int
    rmem_max: int
    sockets: list[Socket]


def _socket(history: History, watch: Watch, now: Sysctls, *, traced: bool) -> Socket:
    namespace = history.home
    is_exact = traced and not watch.lost_events
    totals = namespace.totals if namespace and not is_exact else None
    causes: dict[str, int] = {cause: count for cause, count in history.traced.items() if count}
    if rest := history.drops - history.traced.total():
        causes["other" if is_exact else "unknown"] = rest
    return Socket(
        namespace=history.namespace,
        namespace_name=namespace.name if namespace else None,
        processes=[Process(pid=pid, name=name) for pid, name in history.processes or []],
        address=history.address,
        drops=history.drops,
        drops_by_cause=causes,
        times_full=history.times_full,
        peak_queue=history.peak_queue,
        limit=history.limit,
        advice=advise(history, totals, now),
    )


def conclude(watch: Watch, source: str, missing: list[str], now: Sysctls) -> Findings:
    if not watch.namespaces.are_all_seen:
        missing = [
            *missing,
            "other namespaces and other users' processes: that needs root on the host",
        ]
    if watch.lost_events:
        missing = [*missing, "the causes of some drops: they came too fast to record"]
    troubled = [each for each in watch.histories.values() if each.is_troubled]
    troubled.sort(key=lambda each: -each.drops)
    found = [_socket(each, watch, now, traced=source != "counters") for each in troubled]
    agree([each["advice"] for each in found])
    return Findings(
        format_version=FORMAT_VERSION,
        seconds=round(watch.ended - watch.began, 3),
        source=source,
        missing=missing,
        rmem_default=now.rmem_default,
        rmem_max=now.rmem_max,
        sockets=found,
    )


def printable(name: str) -> str:
    """Any process can choose its name, and put terminal controls in it."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in name)


def _steps(found: Socket, rmem_max: int) -> list[str]:
    advice = found["advice"]
    if advice["verdict"] != "raise_buffer":
        return [_VERDICTS[advice["verdict"]]]
    steps = [f"A buffer of {advice['buffer_bytes']:,} bytes would have held the largest burst."]
    steps += [
        f"On the host, not in a container: sysctl -w {name}={value}"
        for name, value in advice["sysctls"].items()
    ]
    if advice["so_rcvbuf"]:
        capped = found["limit"] == 2 * rmem_max
        steps.append(
            f"The application must set SO_RCVBUF to at least {advice['so_rcvbuf']},"
            " which the kernel doubles."
            + (" It may do so already: rmem_max has capped its request." if capped else "")
        )
    elif not advice["sysctls"]:
        steps.append("net.core.rmem_default is that large already, but the socket is older.")
    steps.append("Then restart the application: an open socket keeps its size.")
    return steps + [_DOUBTS[doubt] for doubt in advice["doubts"]]


def _describe(found: Socket, rmem_max: int) -> list[str]:
    name = f" ({printable(found['namespace_name'])})" if found["namespace_name"] else ""
    processes = ", ".join(
        f"{printable(each['name'])} (pid {each['pid']})" for each in found["processes"]
    )
    causes = "; ".join(
        f"{count:,} {_CAUSES[cause]}" for cause, count in found["drops_by_cause"].items()
    )
    steps = [line for step in _steps(found, rmem_max) for line in textwrap.wrap(step, 86)]
    return [
        found["address"],
        f"  namespace   net:[{found['namespace']}]{name}",
        f"  process     {processes or 'not found'}",
        f"  drops       {found['drops']:,}{f': {causes}' if causes else ''}",
        f"  peak queue  {found['peak_queue']:,} bytes, with a limit of {found['limit']:,}",
        *(f"  {'' if number else 'advice':10}  {line}" for number, line in enumerate(steps)),
        "",
    ]


def render(findings: Findings) -> str:
    dropped = sum(bool(each["drops"]) for each in findings["sockets"])
    count = {0: "No UDP socket", 1: "1 UDP socket"}.get(dropped, f"{dropped:,} UDP sockets")
    lines = [
        f"{count} dropped datagrams in {findings['seconds']:.1f} s (source: {findings['source']}).",
        "",
    ]
    for found in findings["sockets"]:
        lines += _describe(found, findings["rmem_max"])
    lines += [f"Missing: {printable(each)}." for each in findings["missing"]]
    return "\n".join(lines).rstrip("\n") + "\n"
