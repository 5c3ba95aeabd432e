"""Figures for `netproof bench` and `netproof try`. Delete this file if you need none."""

import re
from collections.abc import Iterator

from netproof.harness.scenario import Benchmarks, Nodes
from netproof.results import Measurement, durations

from .checks import connect

benchmarks = Benchmarks()
PINGS = benchmarks.size("pings", 200, brief=50)


@benchmarks.add
def round_trips(nodes: Nodes) -> Iterator[Measurement]:
    connect(nodes)
    replies = nodes["left"].run(f"ping -A -s 4000 -c {PINGS.value} 192.0.2.2")
    yield durations("a large ping", (float(ms) / 1000 for ms in re.findall(r"time=(\S+)", replies)))
