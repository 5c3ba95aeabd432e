"""Runs a scenario's benchmarks."""

from contextlib import nullcontext

from netproof.contract.request import Request
from netproof.harness.guests import Guests
from netproof.harness.profiling import profiled
from netproof.harness.scenario import Benchmarks
from netproof.results import CONTROLS, is_curve

DEVICE_UNDER_TEST = "dut"


def measure(guests: Guests, benchmarks: Benchmarks, request: Request) -> None:
    wanted = benchmarks.configure(request)
    if guests.plan["kernel"]["variant"] == CONTROLS:
        wanted = [name for name in wanted if name in benchmarks.controlled]
    for name, step in guests.in_turn(benchmarks, wanted, benchmarks.scaled_nodes):
        guests.log(f"measuring {name}")
        node = guests.nodes.get(DEVICE_UNDER_TEST) or next(iter(guests.nodes.values()))
        profile = profiled(guests, node, name) if request.get("profile") else nullcontext()
        with profile, guests.step(name):
            for finding in step(guests.nodes):
                if is_curve(finding):
                    guests.record["curves"].append(finding)
                    guests.save()
                else:
                    guests.add_measurement(finding, name)
