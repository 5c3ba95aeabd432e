"""The format of results.json, which docs/results.md describes."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, TypedDict

FORMAT_VERSION = 1
RESULTS_FILE = "results.json"
# What the harness leaves for one scenario on one kernel: a Run.
RUN_FILE = "run.json"
# The kernel variant that has deliberate regressions.
CONTROLS = "controls"


class Measurement(TypedDict):
    name: str
    unit: str
    clock: Literal["wall", "instructions", "none"]
    samples: list[float]


class Boot(TypedDict):
    node: str
    seconds: float
    stalls: list[str]


class KernelRecord(TypedDict):
    variant: str
    release: str
    build_id: str
    image_sha256: str
    patches: list[str]


class Run(TypedDict):
    scenario: str
    kernel: KernelRecord
    accelerator: str
    clocksource: str
    boots: list[Boot]
    checks: dict[str, Literal["passed", "failed"]]
    measurements: list[Measurement]


class Drift(TypedDict):
    package: str
    locked: str
    used: str


class Host(TypedDict):
    cpu: str
    cores: int


class Results(TypedDict):
    format_version: int
    started: str
    complete: bool
    platform: str
    host: Host
    package_drift: list[Drift]
    runs: list[Run]


def durations(name: str, seconds: Iterable[float]) -> Measurement:
    """Record times that a guest read from its monotonic clock.

    The harness corrects `clock` if the guest was counting instructions.
    """
    return Measurement(name=name, unit="ms", clock="wall", samples=[s * 1000 for s in seconds])


def instructions(name: str, seconds: Iterable[float]) -> Measurement:
    """Record times from the instruction clock as the instructions that they stand for."""
    samples = [round(each * 1e9, 1) for each in seconds]
    return Measurement(name=name, unit="insns", clock="instructions", samples=samples)


def rates(name: str, per_second: Iterable[float]) -> Measurement:
    """Record throughputs, of which more is better."""
    return Measurement(name=name, unit="/s", clock="wall", samples=list(per_second))


def counts(name: str, unit: str, samples: Iterable[float]) -> Measurement:
    return Measurement(name=name, unit=unit, clock="none", samples=list(samples))


def write_json(path: Path, content: Results | Run) -> None:
    """Replace the file in one step, so that an interruption leaves the last whole one."""
    draft = path.with_suffix(".tmp")
    draft.write_text(json.dumps(content, indent=1) + "\n")
    draft.replace(path)
