"""What a kernel's patches say about the checks of a scenario."""

from collections.abc import Collection
from typing import Literal

from netproof.contract.plan import Plan
from netproof.errors import NetproofError
from netproof.harness.scenario import Checks


def _named(plan: Plan, role: Literal["proofs", "breaks"], known: Collection[str]) -> set[str]:
    named = set()
    for patch in plan["kernel"]["patches"] + plan["kernel"]["upstream"]:
        for scenario, _, check in (name.partition(":") for name in patch[role]):
            if scenario != plan["scenario"]:
                continue
            if check not in known:
                kind = "proofs" if role == "proofs" else "guards"
                raise NetproofError(
                    f"patch {patch['name']} names {check}, but the {kind} of {scenario} are: "
                    + ", ".join(sorted(known))
                )
            named.add(check)
    return named


def claimed_proofs(plan: Plan, checks: Checks) -> set[str]:
    """Return the scenario's proofs that the kernel's patches, or their upstream equals, name."""
    return _named(plan, "proofs", checks.proofs)


def broken_guards(plan: Plan, checks: Checks) -> set[str]:
    """Return the scenario's guards that the kernel's controls must make fail."""
    return _named(plan, "breaks", checks.steps.keys() - checks.proofs)
