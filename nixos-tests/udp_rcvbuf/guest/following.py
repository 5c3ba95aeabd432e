"""Readers that are easy to misjudge. Each runs again with the buffer that it was advised."""

import json
import resource
import time
from collections.abc import Callable
from typing import TypedDict

from netproof.udp_drops.findings import Findings

from . import accounts, places, transfer
from .diagnosis import watching

KILOBYTE = 1000


class Followed(TypedDict):
    verdicts: list[str]
    buffer_bytes: int | None
    drops_before: int
    drops_after: int


def _follow(reader: Callable[[], int], again: Callable[[], int], options: list[str]) -> Followed:
    """Each reader returns its drops."""
    with watching("--json", *options) as printed:
        before = reader()
    findings: Findings = json.loads(printed[0])
    advice = findings["sockets"][0]["advice"]
    with places.sysctls(advice["sysctls"]):
        after = again()
    return Followed(
        verdicts=[each["advice"]["verdict"] for each in findings["sockets"]],
        buffer_bytes=advice["buffer_bytes"],
        drops_before=before,
        drops_after=after,
    )


def closed_at_once(datagrams: int, options: list[str]) -> Followed:
    """The socket is gone before the tool has read all of its events."""
    places.nest()

    def reader() -> int:
        with transfer.receiver(host=places.LOOPBACK) as opened:
            accounts.fill(opened, KILOBYTE, datagrams)
            transfer.drain(opened)
            return transfer.drops_of(opened)

    return _follow(reader, reader, options)


def among_idle_sockets(idle: int, datagrams: int, options: list[str]) -> Followed:
    """The reader empties its queue after each burst, and the next one soon follows."""
    places.nest()
    resource.setrlimit(resource.RLIMIT_NOFILE, (2 * idle, 2 * idle))
    still_open = [transfer.receiver(host=places.LOOPBACK) for _ in range(idle)]

    def reader(bursts: int) -> int:
        still_open.append(opened := transfer.receiver(host=places.LOOPBACK))
        for _ in range(bursts):
            accounts.fill(opened, 32 * KILOBYTE, datagrams)
            time.sleep(0.25)
            transfer.drain(opened)
            time.sleep(0.05)
        return transfer.drops_of(opened)

    return _follow(lambda: reader(25), lambda: reader(2), options)
