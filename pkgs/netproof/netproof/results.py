"""The format of results.json, which docs/reports.md describes."""

import json
from collections.abc import Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Literal, NotRequired, TypedDict, TypeIs

FORMAT_VERSION = 2
RESULTS_FILE = "results.json"
# What the harness leaves for one scenario on one kernel: a Run.
RUN_FILE = "run.json"
# The kernel variant that has deliberate regressions.
CONTROLS = "controls"
# The sides of a trial.
WITHOUT, WITH = "without", "with"


class Measurement(TypedDict):
    name: str
    unit: str
    clock: Literal["wall", "instructions", "none"]
    samples: list[float]
    # The step between possible samples, if it is more than 1 us or a count of 1.
    resolution: NotRequired[float]
    # A count that no chance can move, so that any difference is real.
    exact: NotRequired[bool]
    # The harness adds this: the step that measured it.
    step: NotRequired[str]


class Curve(TypedDict):
    name: str
    x_label: str
    y_label: str
    points: list[tuple[float, float]]


type Finding = Measurement | Curve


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


class ScriptRun(TypedDict):
    # None if the run was cut short, or the kernel reported a fault.
    status: int | None
    ending: str
    # What the kernel asked modprobe for in vain.
    missing_modules: list[str]
    # How much of its time limit it used, if it got to its end.
    part_of_limit: NotRequired[float]


class Run(TypedDict):
    scenario: str
    kernel: KernelRecord
    accelerator: str
    clocksource: str
    # The segment of each NIC of each node.
    topology: dict[str, dict[str, int]]
    boots: list[Boot]
    checks: dict[str, Literal["passed", "failed", "skipped"]]
    measurements: list[Measurement]
    curves: list[Curve]
    script: NotRequired[ScriptRun]
    # For each step, the milliseconds in each of the kernel's functions.
    profiles: NotRequired[dict[str, dict[str, float]]]
    # The program adds this: the name of the kernel in a comparison.
    side: NotRequired[str]


class Drift(TypedDict):
    package: str
    locked: str
    used: str


class Host(TypedDict):
    cpu: str
    cores: int


class Failure(TypedDict):
    """A run that ended before its last step. The rest is as in its outcome file."""

    scenario: str
    side: str
    ending: str
    step: str | None
    message: str


class Judgement(TypedDict):
    word: Literal["good", "bad", "undecided", "untestable"]
    cause: str


class Lint(TypedDict):
    patch: str
    findings: list[str]


class SeriesStep(TypedDict):
    """A patch, and the sides that differ by just that patch."""

    patch: str
    before: str
    after: str


class Shift(TypedDict):
    """The kernel's functions whose own time in a step differs most between the compared sides."""

    scenario: str
    step: str
    # The name, and the milliseconds before and after.
    functions: list[tuple[str, float, float]]


class Results(TypedDict):
    format_version: int
    started: str
    complete: bool
    platform: str
    host: Host
    package_drift: list[Drift]
    # The side that is compared against, then the one that is judged.
    compared: tuple[str, str]
    remarks: NotRequired[list[str]]
    command: NotRequired[list[str]]
    failures: NotRequired[list[Failure]]
    # Only `try` gives one.
    verdict: NotRequired[Judgement]
    lint: NotRequired[list[Lint]]
    series: NotRequired[list[SeriesStep]]
    shifts: NotRequired[list[Shift]]
    runs: list[Run]


def side_after(patches: int) -> str:
    return f"after patch {patches}"


def series_of(patches: list[str], compared: tuple[str, str]) -> list[SeriesStep]:
    sides = [compared[0], *map(side_after, range(1, len(patches))), compared[1]]
    return [
        SeriesStep(patch=patch, before=before, after=after)
        for patch, (before, after) in zip(patches, pairwise(sides), strict=True)
    ]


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


def exact_count(name: str, unit: str, value: int) -> Measurement:
    """Record what is the same in every boot of a kernel, such as the size of a struct."""
    return Measurement(name=name, unit=unit, clock="none", samples=[value], exact=True)


def in_steps_of(resolution: float, measurement: Measurement) -> Measurement:
    """Keep a verdict from resting on which way a coarse sample was rounded."""
    measurement["resolution"] = resolution
    return measurement


def curve(name: str, x_label: str, y_label: str, points: Iterable[tuple[float, float]]) -> Curve:
    return Curve(name=name, x_label=x_label, y_label=y_label, points=list(points))


def is_curve(finding: Finding) -> TypeIs[Curve]:
    return "points" in finding


def write_json(path: Path, content: Mapping[str, object]) -> None:
    """Replace the file in one step, so that an interruption leaves the last whole one."""
    draft = path.with_suffix(".tmp")
    draft.write_text(json.dumps(content, indent=1) + "\n")
    draft.replace(path)
