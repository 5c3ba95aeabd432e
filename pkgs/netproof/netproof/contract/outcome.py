"""How a run ended. The harness writes it beside the run's logs, and the program reads it."""

import json
from pathlib import Path
from typing import Literal, TypedDict

from netproof.results import write_json

OUTCOME_FILE = "outcome.json"

type Ending = Literal[
    "passed",
    # The guests were sound, and at least one check failed.
    "assertion",
    # Each check that failed is a proof whose patch is claimed, but whose problem shows.
    "symptom",
    "kernel fault",
    "leak",
    "hang",
    # Only a script ends in these three ways.
    "bad figure",
    "flood",
    "reboot",
    # No guest got as far as a first step. A panic on the way counts as this too.
    "no boot",
    "error",
    # Not an end: the guests are up, and wait for the user's shell.
    "serving",
]


class Outcome(TypedDict):
    ending: Ending
    # The step that failed first, if the failure was in one.
    step: str | None
    message: str


def write_outcome(run_dir: Path, outcome: Outcome) -> None:
    write_json(run_dir / OUTCOME_FILE, outcome)


def read_outcome(run_dir: Path) -> Outcome | None:
    """There is none while a run goes on, or if its driver never started it or was killed."""
    file = run_dir / OUTCOME_FILE
    outcome: Outcome | None = json.loads(file.read_bytes()) if file.exists() else None
    return outcome
