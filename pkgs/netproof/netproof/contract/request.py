"""What one run is asked to do, beyond its plan."""

import json
import os
from typing import Literal, NotRequired, TypedDict

from netproof.contract.outcome import Ending
from netproof.contract.plan import Plan

VARIABLE = "NETPROOF_REQUEST"

type Clock = Literal["wall", "instructions"]


class Expectation(TypedDict):
    ending: Ending
    step: NotRequired[str]
    # A regular expression that the kernel's own report must hold.
    report: NotRequired[str]


class Script(TypedDict):
    name: str
    node: str
    # Both are as the guest sees them.
    folder: str
    command: list[str]
    # A path in the store, whose content replaces the file that ends the command.
    file: NotRequired[str]
    seconds: int
    has_subtests: bool
    keeps_errors_apart: bool


class Request(TypedDict, total=False):
    # Run this, and no step of a scenario.
    script: Script
    # Whether changes to the shared folder stay in the guest, or reach the host.
    share: Literal["none", "copy", "writable"]
    # Only these steps, and only those on this clock.
    steps: list[str]
    clock: Clock
    sizes: dict[str, int]
    # Use the brief sizes, and leave out the long benchmarks.
    brief: bool
    profile: bool
    gdb: bool
    # When a proof fails, see whether its other half holds. A cure then passes.
    other_half: bool
    # Every proof must show its cure, or else its symptom, whatever the kernel's patches claim.
    cured: bool
    # Run the steps from last to first, to show that none rests on another.
    reverse: bool
    # The run passes only if it fails in this way.
    must_fail: Expectation


def request_of(plan: Plan) -> Request:
    """Nix puts a request in the plan. The program's comes through the environment."""
    request: Request = plan.get("request", {}) | json.loads(os.environ.get(VARIABLE) or "{}")
    return request
