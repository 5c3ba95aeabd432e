"""The entry point that both platforms' test scripts call."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from netproof.contract.driver import MODE
from netproof.contract.outcome import Outcome, write_outcome
from netproof.contract.plan import Plan
from netproof.contract.request import Expectation, Request, request_of
from netproof.errors import NetproofError
from netproof.harness.checking import check
from netproof.harness.failure import RunFailedError
from netproof.harness.guests import Guests
from netproof.harness.handover import hand_over
from netproof.harness.machine import Machine
from netproof.harness.measuring import measure
from netproof.harness.scenario import load_benchmarks, load_checks
from netproof.harness.scripting import run_script
from netproof.harness.sharing import room_for
from netproof.harness.watchdog import KernelFaultError


def run_scenario(plan_file: str, machines: Sequence[Machine], out_dir: Path) -> None:
    plan: Plan = json.loads(Path(plan_file).read_text())
    request = request_of(plan)
    if "script" in request:
        plan["scenario"] = request["script"]["name"]
    guests = Guests(plan, machines, out_dir)
    expected = request.get("must_fail")
    try:
        _run(guests, request)
    except Exception as error:
        write_outcome(out_dir, outcome := _outcome_of(error, guests))
        if expected is None or not _meets(outcome, expected):
            raise
        guests.log(f"as it must, the run ends with: {str(error).splitlines()[0]}")
    else:
        write_outcome(out_dir, Outcome(ending="passed", step=None, message=""))
        if expected is not None:
            raise NetproofError(f"the run passed, but must fail with: {expected}")
    finally:
        guests.save_consoles()
    guests.end()


def _run(guests: Guests, request: Request) -> None:
    match mode := os.environ.get(MODE):
        case _ if "script" in request:
            run_script(guests, request, is_measuring=mode == "bench")
        case "bench":
            measure(guests, load_benchmarks(guests.plan["folder"]), request)
        case "shell":
            hand_over(guests, request)
        case _:
            with room_for(guests.plan["memory_mib"], guests.plan["locks"], guests.log):
                check(guests, load_checks(guests.plan["folder"]), request)


def _outcome_of(error: Exception, guests: Guests) -> Outcome:
    message = str(error) if isinstance(error, NetproofError) else repr(error)
    # A panic during a boot is how a kernel fails to boot. Any other report is a fault.
    is_report = isinstance(error, KernelFaultError) and error.kind != "panic"
    if not guests.have_booted and not is_report:
        return Outcome(ending="no boot", step=None, message=message)
    if isinstance(error, RunFailedError):
        return Outcome(ending=error.ending, step=error.step or guests.open_step, message=message)
    return Outcome(ending="error", step=guests.open_step, message=message)


def _meets(outcome: Outcome, expected: Expectation) -> bool:
    return (
        outcome["ending"] == expected["ending"]
        and outcome["step"] == expected.get("step", outcome["step"])
        and re.search(expected.get("report", ""), outcome["message"]) is not None
    )
