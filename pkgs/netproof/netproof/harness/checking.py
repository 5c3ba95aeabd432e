"""Runs a scenario's checks."""

import time
import traceback

from netproof.contract.request import Request
from netproof.harness.claims import broken_guards, claimed_proofs
from netproof.harness.failure import RunFailedError
from netproof.harness.guests import Guests
from netproof.harness.scenario import Checks, Proof, RegressionError

_SYMPTOM_IS_BACK = " (the symptom is back)"


def check(guests: Guests, checks: Checks, request: Request) -> None:
    claimed = claimed_proofs(guests.plan, checks)
    if "cured" in request:
        claimed = checks.proofs if request["cured"] else set()
    broken = broken_guards(guests.plan, checks)
    wanted = [name for name in checks.steps if name in broken] or checks.configure(request)
    failures: dict[str, str] = {}
    for name, step in guests.in_turn(checks, wanted):
        started, remark = time.monotonic(), ""
        try:
            with guests.step(name):
                if broken:
                    _expect_regression(guests, step)
                else:
                    step(guests.nodes, name in claimed)
            passed = True
        except AssertionError:
            # The guests are sound, so the remaining checks can have their say.
            trace, passed = traceback.format_exc(limit=-2), False
            is_open = name in checks.proofs and request.get("other_half")
            if is_open and _holds(guests, name, step, cured=name not in claimed):
                passed = name not in claimed
                remark = " (the symptom is cured)" if passed else _SYMPTOM_IS_BACK
        if passed:
            guests.log(f"ok {name}{remark} ({time.monotonic() - started:.0f} s)")
        else:
            guests.log(f"FAILED {name}{remark}\n{trace}")
            failures[name] = remark
        guests.record["checks"][name] = "passed" if passed else "failed"
        guests.save()
    if failures:
        raise RunFailedError(
            "symptom" if set(failures.values()) == {_SYMPTOM_IS_BACK} else "assertion",
            f"failed: {', '.join(name + remark for name, remark in failures.items())}",
            next(iter(failures)),
        )


def _holds(guests: Guests, name: str, proof: Proof, *, cured: bool) -> bool:
    try:
        with guests.step(f"the other half of {name}"):
            proof(guests.nodes, cured)
    except AssertionError:
        return False
    return True


def _expect_regression(guests: Guests, guard: Proof) -> None:
    try:
        guard(guests.nodes, False)
    except RegressionError as regression:
        guests.log(f"caught: {regression}")
    else:
        raise AssertionError("the guard passed in spite of its control")
