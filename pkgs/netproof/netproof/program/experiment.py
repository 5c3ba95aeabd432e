"""Runs scenarios on several kernels in turn, and keeps the results whatever happens."""

import json
import os
import re
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from netproof.contract.driver import ACCELERATOR, Mode
from netproof.contract.request import Clock, Request
from netproof.errors import NetproofError
from netproof.program import drivers
from netproof.program.manifest import Manifest
from netproof.program.processes import end_all, say
from netproof.report import plain, stored
from netproof.results import FORMAT_VERSION, RUN_FILE, Failure, Host, Results, Run

# The figures that one boot measures: those of a scenario on a clock.
type Group = tuple[str, Clock]

BACKGROUND_NICENESS = 5
# Characters of a folder's name, each of which may take four bytes.
MOST_NAME = 60


@dataclass(frozen=True)
class Job:
    scenario: str
    side: str
    driver: drivers.Driver
    request: Request
    # Tells the job's folder from the others of its scenario and side.
    name: str
    mode: Mode = "bench"
    # It is meant to fail, and stays out of the results.
    is_control: bool = False

    @property
    def group(self) -> Group:
        return self.scenario, self.request["clock"]

    @property
    def is_timed(self) -> bool:
        return self.request.get("clock") == "wall"

    @property
    def may_fail(self) -> bool:
        return self.mode == "script" or not self.is_recorded

    @property
    def is_recorded(self) -> bool:
        return not (self.is_control or self.request.get("profile"))


class JobError(NetproofError):
    def __init__(self, job: Job, cause: drivers.RunError) -> None:
        super().__init__(f"{job.scenario} on {job.side}: {cause}")
        self.job = job
        self.cause = cause


def new_folder(out_dir: Path | None) -> Path:
    out_dir = out_dir or stored.folder_of_its_own(
        Path("results", f"{datetime.now(UTC):%Y%m%d-%H%M%S}")
    )
    stored.require_unused(out_dir)
    return out_dir


def _describe_host() -> Host:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return Host(cpu=model[1] if model else "an unknown CPU", cores=len(os.sched_getaffinity(0)))


class Experiment:
    def __init__(self, manifest: Manifest, compared: tuple[str, str], out_dir: Path) -> None:
        self.results = Results(
            format_version=FORMAT_VERSION,
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            complete=False,
            platform=manifest["platform"],
            host=_describe_host(),
            package_drift=manifest["package_drift"],
            compared=compared,
            command=["netproof", *sys.argv[1:]],
            failures=[],
            runs=[],
        )
        self.figures_by_group: dict[Group, set[str]] = {}
        self._seconds_by_group: dict[tuple[Group, str], float] = {}
        self._has_figures: set[str] = set()
        self._folders: dict[str, str] = {}
        self._out_dir = out_dir
        self._environment: dict[str, str] = {}
        self._stopping = threading.Event()
        self._saving = threading.Lock()
        self._was_cut_short = False

    @contextmanager
    def recording(self) -> Iterator[None]:
        stored.claim(self.results, self._out_dir)
        try:
            yield
            self.results["complete"] = not (self._was_cut_short or self.results["failures"])
        finally:
            # First, so that a full disk does not cost the table too.
            print(f"\n{plain.render(self.results)}", end="", flush=True)
            stored.save(self.results, self._out_dir)
            print(f"Report with charts: {self._out_dir / 'report.html'}")
            print(f"Results and logs: {self._out_dir}")

    def folder_of(self, job: Job) -> Path:
        # A script's name is the user's text.
        name = re.sub(r"[^\w.]+", "-", f"{job.scenario}-{job.side}").lstrip(".-")
        if (owner := self._folders.setdefault(name[-MOST_NAME:], job.scenario)) != job.scenario:
            name = f"{name}-{zlib.crc32(f'{owner}{job.scenario}'.encode()):x}"
        return self._out_dir / name[-MOST_NAME:] / job.name

    def runs_of(self, scenario: str, side: str) -> list[Run]:
        runs = self.results["runs"]
        return [run for run in runs if (run["scenario"], run["side"]) == (scenario, side)]

    def measurable_sides(self, script: str, sides: Iterable[str]) -> list[str]:
        """Return those on which a script that prints figures has passed."""

        def has_passed(side: str) -> bool:
            runs = self.runs_of(script, side)
            return {run["script"]["status"] if "script" in run else None for run in runs} == {0}

        return list(filter(has_passed, sides)) if script in self._has_figures else []

    def run(self, job: Job) -> None:
        """What a job measured goes into the results even if it then fails."""
        folder, started = self.folder_of(job), time.monotonic()
        try:
            with drivers.started(job.driver, job.mode, job.request, folder, self._environment) as (
                progress
            ):
                for line in progress:
                    # For a job that began just after end_all().
                    if self._stopping.is_set():
                        return
                    if job.mode == "check":
                        drivers.show(line)
        except drivers.RunError as error:
            # A driver that we interrupted has not failed.
            if not (error.ran_every_step or job.may_fail or self._stopping.is_set()):
                failure = Failure(scenario=job.scenario, side=job.side, **error.outcome)
                self.results["failures"].append(failure)
            raise JobError(job, error) from error
        finally:
            if (folder / RUN_FILE).exists() and job.is_recorded:
                run = json.loads((folder / RUN_FILE).read_text())
                if job.mode == "script" and run["measurements"]:
                    # Other runs shared the host with it, so its figures are only a sign of some.
                    self._has_figures.add(job.scenario)
                    run["measurements"] = []
                self.results["runs"].append(run | {"side": job.side})
                if job.mode == "bench":
                    names = (each["name"] for each in run["measurements"])
                    self.figures_by_group.setdefault(job.group, set()).update(names)
                    self._seconds_by_group[job.group, job.side] = time.monotonic() - started
                if job.is_timed:
                    # One trial boot settles it for all.
                    self._environment[ACCELERATOR] = run["accelerator"]
            # So that even a kill loses no finished run.
            with self._saving:
                stored.save_figures(self.results, self._out_dir)

    def seconds_for(self, jobs: Sequence[Job]) -> float:
        """Estimate how long run_all() would take, from the last run of each job."""
        cores = [0.0] * self.results["host"]["cores"]
        alone = 0.0
        for job in jobs:
            # The controls kernel does not boot if no step asks for it.
            seconds = self._seconds_by_group.get((job.group, job.side), 0)
            if job.is_timed:
                alone += seconds
            else:
                cores[cores.index(min(cores))] += seconds
        return max(cores) + alone

    def run_all(self, jobs: Sequence[Job], is_sound: Callable[[], bool] = lambda: True) -> None:
        """Wall-clock runs have the host to themselves. The others cannot feel its load.

        So `is_sound` runs beside those others, and ends the measuring if it says no.
        """
        timed = [job for job in jobs if job.is_timed]
        counted = [job for job in jobs if job not in timed]

        def run(job: Job) -> None:
            place = f"{(counted + timed).index(job) + 1} of {len(jobs)}"
            say(f"run {place}: {job.scenario} on {job.side}, {job.name}")
            self.run(job)

        with self._background() as pool:
            pending = pool.map(run, counted)
            if not is_sound():
                self._was_cut_short = bool(jobs)
                return
            list(pending)
        for job in timed:
            run(job)

    def run_together(self, jobs: Sequence[Job]) -> list[JobError | None]:
        """Run jobs that measure nothing, and return how each failed."""

        def run(job: Job) -> JobError | None:
            try:
                self.run(job)
            except JobError as error:
                return error
            return None

        with self._background() as pool:
            return list(pool.map(run, jobs))

    @contextmanager
    def _background(self) -> Iterator[ThreadPoolExecutor]:
        """A worker for each core. What has not finished ends with the block."""
        # On Linux this lowers the priority of one thread, and of the programs that it starts.
        pool = ThreadPoolExecutor(
            self.results["host"]["cores"], initializer=os.nice, initargs=(BACKGROUND_NICENESS,)
        )
        try:
            yield pool
        finally:
            self._stopping.set()
            pool.shutdown(wait=False, cancel_futures=True)
            end_all()
            pool.shutdown()
            self._stopping.clear()
