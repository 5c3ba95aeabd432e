"""The scenarios, steps and sizes that a command was given, checked before any build."""

from collections.abc import Sequence

from netproof.contract.request import Clock, Request
from netproof.harness.scenario import Benchmarks, Checks, load_benchmarks, load_checks
from netproof.program.manifest import Manifest, require_known


class Selection:
    def __init__(
        self,
        manifest: Manifest,
        scenarios: list[str],
        steps: list[str],
        sizes: Sequence[tuple[str, int]],
        *,
        full: bool,
        with_checks: bool = False,
    ) -> None:
        require_known("scenario", scenarios, manifest["scenarios"])
        folders = {name: manifest["folders"][name] for name in scenarios or manifest["scenarios"]}
        self._benchmarks = {name: load_benchmarks(folder) for name, folder in folders.items()}
        self._checks = {name: load_checks(folders[name]) for name in folders if with_checks}

        suites: list[Checks | Benchmarks] = [*self._checks.values(), *self._benchmarks.values()]
        require_known("step", steps, [name for suite in suites for name in suite.steps])
        known_sizes = {name for suite in self._benchmarks.values() for name in suite.sizes}
        require_known("size", [name for name, _ in sizes], sorted(known_sizes))
        self.request = Request(brief=not full, sizes=dict(sizes))
        if steps:
            self.request["steps"] = steps
        self.measured = [name for name in self._benchmarks if self.clocks_of(name)]
        self.checked = [name for name, each in self._checks.items() if each.configure(self.request)]

    def clocks_of(self, scenario: str) -> list[Clock]:
        benchmarks = self._benchmarks[scenario]
        return list(dict.fromkeys(map(benchmarks.clock_of, benchmarks.configure(self.request))))
