"""Samples the kernel with perf while a step runs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from netproof.harness.guests import Guests
from netproof.harness.node import Node

# Less disturbs an emulator's wall clock too much. The instruction clock cannot be disturbed so.
WALL_PERIOD_MS, INSTRUCTION_PERIOD_MS = 2.003, 0.101
# An emulator has no counters, so a timer takes the samples. ":kI" keeps those in the kernel, unless
# it is idle.
START = """
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
perf record --quiet --all-cpus -e cpu-clock:kI --count {period} --no-buildid -o /tmp/perf.data >&2 &
echo $! >/tmp/perf.pid
until [ -s /tmp/perf.data ]; do kill -0 $!; sleep 0.1; done
"""
REPORT = """
kill -TERM "$(cat /tmp/perf.pid)"
while kill -0 "$(cat /tmp/perf.pid)" 2>/dev/null; do sleep 0.1; done
perf report --stdio --input /tmp/perf.data --sort symbol --show-nr-samples
rm /tmp/perf.data
"""
_ROW = re.compile(r"^ *[\d.]+% +(\d+) +\[k\] (\S+)", re.MULTILINE)


def parse(report: str, period_ms: float) -> dict[str, float]:
    """Return each function's own time. A compiler's copies of a function count as that function."""
    samples: dict[str, int] = {}
    for count, symbol in _ROW.findall(report):
        name = symbol.partition(".")[0]
        samples[name] = samples.get(name, 0) + int(count)
    return {name: round(count * period_ms, 3) for name, count in samples.items()}


@contextmanager
def profiled(guests: Guests, node: Node, step: str) -> Iterator[None]:
    period_ms = INSTRUCTION_PERIOD_MS if guests.is_solo else WALL_PERIOD_MS
    with guests.step("starting perf"):
        node.run_outside(START.format(period=round(period_ms * 1e6)))
    yield
    with guests.step("reading the profile"):
        report = node.run_outside(REPORT)
    node.save(f"{step}.profile.txt", report)
    guests.record.setdefault("profiles", {})[step] = parse(report, period_ms)
    guests.save()
