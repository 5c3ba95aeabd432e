"""The kernel's own reports are the verdict. The assertions show that the work was done."""

from netproof.harness.scenario import Checks, Nodes

from . import guest

checks = Checks()

SEED = checks.size("seed", 1)
MINUTES = checks.size("minutes", 3)


@checks.guard
def races_cause_no_report(nodes: Nodes) -> None:
    print(f"To repeat this mix: verify stress --seed {SEED.value} --minutes {MINUTES.value}")
    seen = nodes["dut"].call(guest.race, SEED.value, MINUTES.value * 60)
    print(f"It ran: {seen}", flush=True)
    assert all(seen.values()), seen
