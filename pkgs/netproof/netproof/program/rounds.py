"""Decides which boots an experiment spends, and in what order."""

import json
import math
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from netproof.contract.request import Request
from netproof.program.drivers import Driver
from netproof.program.experiment import Experiment, Group, Job, JobError
from netproof.program.processes import say
from netproof.program.selection import Selection
from netproof.report import verdicts
from netproof.report.series import most_changed
from netproof.report.verdicts import Metric
from netproof.results import RUN_FILE, Run, Shift

# The driver of each scenario, on each side.
type Drivers = Mapping[str, Mapping[str, Driver]]

# By then an interval narrows very slowly.
MOST_ROUNDS = 40


@dataclass(frozen=True)
class Effort:
    rounds: int
    # Further rounds must end within this time from the start.
    minutes: int


@dataclass
class Rounds:
    experiment: Experiment
    drivers: Drivers
    selection: Selection
    effort: Effort
    _started: float = field(default_factory=time.monotonic)

    def run_first(self, is_sound: Callable[[], bool] = lambda: True) -> None:
        """Measure everything. `is_sound` runs meanwhile, and ends the measuring if it says no."""
        numbers = range(1, self.effort.rounds + 1)
        jobs = [job for number in numbers for job in self._jobs(number, self._groups())]
        self.experiment.run_all(jobs, is_sound)

    def run_more(self, in_doubt: Callable[[list[Metric]], list[Metric]]) -> None:
        """Measure the figures in doubt again, until there are none or the budget is spent."""
        for number in range(self.effort.rounds + 1, MOST_ROUNDS + 1):
            doubtful = in_doubt(verdicts.judge(self.experiment.results))
            groups = [each for each in self._groups() if self._holds_any(each, doubtful)]
            if not (affordable := self._affordable(number, groups)):
                return
            say(
                f"measuring again, since {len(doubtful)} of the figures may need more boots;"
                f" the budget ends within {math.ceil(self._seconds_left() / 60)} min"
            )
            self.experiment.run_all(self._jobs(number, affordable))

    def profile(self, *, everything: bool) -> None:
        """Find where the kernel's time moved: in each step that has a worse figure, or in all.

        These are runs of their own, since perf would disturb the figures.
        """
        results = self.experiment.results
        worse = verdicts.worse_of(verdicts.judge(results))
        for group in self._groups():
            scenario, clock = group
            request = self.selection.request_of(scenario) | Request(clock=clock, profile=True)
            if not everything:
                steps = {
                    each.any.get("step", "") for each in worse if self._holds_any(group, [each])
                }
                if not steps:
                    continue
                request["steps"] = sorted(steps)
            say(f"profiling {scenario} on both kernels")
            jobs = [
                Job(scenario, side, self.drivers[scenario][side], request, f"profile-{clock}")
                for side in results["compared"]
            ]
            try:
                self.experiment.run_all(jobs)
            except JobError as error:
                say(f"there is no profile, since its run failed: {error}")
                continue
            before, after = map(self._profiles_of, jobs)
            results.setdefault("shifts", []).extend(
                Shift(
                    scenario=scenario, step=step, functions=most_changed(before[step], after[step])
                )
                for step in before
            )

    def _profiles_of(self, job: Job) -> dict[str, dict[str, float]]:
        run: Run = json.loads((self.experiment.folder_of(job) / RUN_FILE).read_bytes())
        return run.get("profiles", {})

    def _groups(self) -> list[Group]:
        clocks_of = self.selection.clocks_of
        return [(scenario, clock) for scenario in self.drivers for clock in clocks_of(scenario)]

    def _holds_any(self, group: Group, metrics: Collection[Metric]) -> bool:
        measured = self.experiment.figures_by_group.get(group, set())
        return any(each.scenario == group[0] and each.name in measured for each in metrics)

    def _seconds_left(self) -> float:
        return 60 * self.effort.minutes - (time.monotonic() - self._started)

    def _affordable(self, number: int, groups: Sequence[Group]) -> list[Group]:
        left = self._seconds_left()
        chosen: list[Group] = []
        for group in groups:
            if self.experiment.seconds_for(self._jobs(number, [*chosen, group])) < left:
                chosen.append(group)
        return chosen

    def _jobs(self, number: int, groups: Sequence[Group]) -> list[Job]:
        """The order of the sides turns with each round, so that a drift favours none."""
        return [
            Job(
                scenario,
                side,
                self.drivers[scenario][side],
                self.selection.request_of(scenario) | Request(clock=clock),
                f"round-{number}-{clock}",
            )
            for scenario, clock in groups
            for side in list(self.drivers[scenario])[:: 1 if number % 2 else -1]
        ]
