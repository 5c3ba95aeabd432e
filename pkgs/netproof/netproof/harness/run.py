"""The entry point that both platforms' test scripts call."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from netproof.contract.plan import Plan
from netproof.contract.request import Request, request_of
from netproof.errors import NetproofError
from netproof.harness.checking import check
from netproof.harness.claims import broken_guards, claimed_proofs
from netproof.harness.guests import CLOCKSOURCE, LOG_PREFIX, Guests
from netproof.harness.handover import hand_over
from netproof.harness.machine import Machine
from netproof.harness.measuring import measure
from netproof.harness.scenario import load_benchmarks, load_checks
from netproof.harness.sharing import room_for

__all__ = ["CLOCKSOURCE", "LOG_PREFIX", "MODE", "broken_guards", "claimed_proofs", "run_scenario"]

# Set to "bench" or "shell". A derivation never sees it, so it always checks.
MODE = "NETPROOF_MODE"


def run_scenario(plan_file: str, machines: Sequence[Machine], out_dir: Path) -> None:
    plan: Plan = json.loads(Path(plan_file).read_text())
    request = request_of(plan)
    guests = Guests(plan, machines, out_dir)
    expected = request.get("must_fail")
    try:
        _run(guests, request)
    except NetproofError as error:
        if expected is None or not re.match(expected, str(error), re.DOTALL):
            raise
        guests.log(f"as it must, the run ends with: {str(error).splitlines()[0]}")
    else:
        if expected is not None:
            raise NetproofError(f"the run passed, but must fail with: {expected}")
    finally:
        guests.save_consoles()
    guests.end()


def _run(guests: Guests, request: Request) -> None:
    match os.environ.get(MODE):
        case "bench":
            measure(guests, load_benchmarks(guests.plan["folder"]), request)
        case "shell":
            hand_over(guests, request)
        case _:
            with room_for(guests.plan["memory_mib"], guests.plan["locks"], guests.log):
                check(guests, load_checks(guests.plan["folder"]), request)
