"""Decides which boots an experiment spends, and in what order."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from netproof.contract.request import Request
from netproof.program.experiment import Experiment, Group, Job
from netproof.program.processes import say
from netproof.program.selection import Selection
from netproof.report import verdicts
from netproof.report.verdicts import Metric

# The driver of each scenario, on each side.
type Drivers = Mapping[str, Mapping[str, Path]]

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
            say(f"measuring again, since {len(doubtful)} of the figures may need more boots")
            self.experiment.run_all(self._jobs(number, affordable))

    def profile(self) -> None:
        """In runs of their own, since perf would disturb the figures."""
        request = self.selection.request | Request(profile=True)
        for scenario, by_side in self.drivers.items():
            for side in self.experiment.results["compared"]:
                say(f"profiling {scenario} on {side}")
                job = Job(scenario, side, by_side[side], request, "profile")
                self.experiment.run(job)
                for file in sorted(self.experiment.folder_of(job).glob("*.profile.txt")):
                    say(f"wrote {file}")

    def _groups(self) -> list[Group]:
        clocks_of = self.selection.clocks_of
        return [(scenario, clock) for scenario in self.drivers for clock in clocks_of(scenario)]

    def _holds_any(self, group: Group, metrics: Collection[Metric]) -> bool:
        measured = self.experiment.figures_by_group.get(group, set())
        return any(each.scenario == group[0] and each.name in measured for each in metrics)

    def _affordable(self, number: int, groups: Sequence[Group]) -> list[Group]:
        left = 60 * self.effort.minutes - (time.monotonic() - self._started)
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
                self.selection.request | Request(clock=clock),
                f"round-{number}-{clock}",
            )
            for scenario, clock in groups
            for side in list(self.drivers[scenario])[:: 1 if number % 2 else -1]
        ]
