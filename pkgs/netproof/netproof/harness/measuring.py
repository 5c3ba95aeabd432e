"""Runs a scenario's benchmarks."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from netproof.contract.request import Request
from netproof.harness.guests import Guests
from netproof.harness.node import Node
from netproof.harness.scenario import Benchmarks
from netproof.results import CONTROLS, is_curve

DEVICE_UNDER_TEST = "dut"
# An emulator has no counters, so a timer takes the samples. ":I" leaves out idle time.
START_PERF = """
perf record --quiet --all-cpus -e cpu-clock:I --freq 499 --no-buildid -o /tmp/perf.data >&2 &
echo $! >/tmp/perf.pid
until [ -s /tmp/perf.data ]; do kill -0 $!; sleep 0.1; done
"""
REPORT_PERF = """
kill -TERM "$(cat /tmp/perf.pid)"
while kill -0 "$(cat /tmp/perf.pid)" 2>/dev/null; do sleep 0.1; done
perf report --stdio --input /tmp/perf.data --sort dso,symbol --percent-limit 0.1
rm /tmp/perf.data
"""


def measure(guests: Guests, benchmarks: Benchmarks, request: Request) -> None:
    wanted = benchmarks.configure(request)
    if guests.plan["kernel"]["variant"] == CONTROLS:
        wanted = [name for name in wanted if name in benchmarks.controlled]
    for name, step in guests.in_turn(benchmarks, wanted, benchmarks.scaled_nodes):
        guests.log(f"measuring {name}")
        node = guests.nodes.get(DEVICE_UNDER_TEST) or next(iter(guests.nodes.values()))
        with guests.step(name), _profiled(node, name) if request.get("profile") else nullcontext():
            for finding in step(guests.nodes):
                if is_curve(finding):
                    guests.record["curves"].append(finding)
                else:
                    if guests.is_solo and finding["clock"] == "wall":
                        finding["clock"] = "instructions"
                    guests.record["measurements"].append(finding)
                guests.save()


@contextmanager
def _profiled(node: Node, step: str) -> Iterator[None]:
    node.run_outside(START_PERF)
    yield
    node.save(f"{step}.profile.txt", node.run_outside(REPORT_PERF))
