"""Runs scenarios on several kernels in turn, and keeps the results whatever happens."""

import json
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from netproof.contract.driver import ACCELERATOR, Mode
from netproof.contract.request import Request
from netproof.errors import NetproofError
from netproof.program import drivers
from netproof.program.manifest import Manifest
from netproof.program.processes import end_all, say
from netproof.program.selection import Selection
from netproof.report import plain, stored
from netproof.results import FORMAT_VERSION, RUN_FILE, Failure, Host, Results

# The driver of each scenario, on each side.
type Drivers = Mapping[str, Mapping[str, Path]]

BACKGROUND_NICENESS = 5


@dataclass(frozen=True)
class Job:
    scenario: str
    side: str
    driver: Path
    request: Request
    # Tells the job's folder from the others of its scenario and side.
    name: str
    mode: Mode = "bench"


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
            print(f"Results and logs: {self._out_dir}")

    def folder_of(self, job: Job) -> Path:
        return self._out_dir / f"{job.scenario}-{job.side.replace(' ', '-')}" / job.name

    def run(self, job: Job) -> None:
        """What a job measured goes into the results even if it then fails."""
        folder = self.folder_of(job)
        try:
            with drivers.started(job.driver, job.mode, job.request, folder, self._environment) as (
                progress
            ):
                for line in progress:
                    # For a job that began just after end_all().
                    if self._stopping.is_set():
                        return
                    if job.mode != "bench":
                        drivers.show(line)
        except drivers.RunError as error:
            # A driver that we interrupted has not failed.
            if not error.ran_every_step and not self._stopping.is_set():
                failure = Failure(scenario=job.scenario, side=job.side, **error.outcome)
                self.results["failures"].append(failure)
            raise JobError(job, error) from error
        finally:
            if (folder / RUN_FILE).exists() and not job.request.get("profile"):
                run = json.loads((folder / RUN_FILE).read_text())
                self.results["runs"].append(run | {"side": job.side})
                if job.request.get("clock") == "wall":
                    # One trial boot settles it for all.
                    self._environment[ACCELERATOR] = run["accelerator"]
            # So that even a kill loses no finished run.
            with self._saving:
                stored.save_figures(self.results, self._out_dir)

    def measure(
        self,
        by_scenario: Drivers,
        selection: Selection,
        rounds: int,
        is_sound: Callable[[], bool] = lambda: True,
    ) -> None:
        """Wall-clock runs have the host to themselves. The others cannot feel its load.

        So `is_sound` runs beside those others, and ends the measuring if it says no.
        """
        jobs = list(_interleaved(by_scenario, selection, rounds))
        timed = [job for job in jobs if job.request["clock"] == "wall"]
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

    def profile(self, by_scenario: Drivers, selection: Selection) -> None:
        """In runs of their own, since perf would disturb the figures."""
        for scenario, by_side in by_scenario.items():
            request = selection.request | Request(profile=True)
            for side in self.results["compared"]:
                say(f"profiling {scenario} on {side}")
                job = Job(scenario, side, by_side[side], request, "profile")
                self.run(job)
                for file in sorted(self.folder_of(job).glob("*.profile.txt")):
                    say(f"wrote {file}")


def _interleaved(by_scenario: Drivers, selection: Selection, rounds: int) -> Iterator[Job]:
    """The order of the sides turns with each round, so that a drift favours none."""
    for number in range(1, rounds + 1):
        for scenario, by_side in by_scenario.items():
            sides: Sequence[str] = list(by_side)[:: 1 if number % 2 else -1]
            for clock in selection.clocks_of(scenario):
                request = selection.request | Request(clock=clock)
                for side in sides:
                    yield Job(scenario, side, by_side[side], request, f"round-{number}-{clock}")
