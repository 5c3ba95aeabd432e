"""The scenarios, steps and sizes that a command was given, checked before any build."""

import json
import subprocess
from collections.abc import Sequence

from netproof.contract.catalogue import Catalogue, Kind, chosen
from netproof.contract.request import Clock, Request
from netproof.errors import NetproofError
from netproof.program.manifest import Manifest, require_known
from netproof.program.scripts import ScriptTest


class Selection:
    def __init__(
        self,
        manifest: Manifest,
        scenarios: list[str],
        steps: list[str],
        sizes: Sequence[tuple[str, int]],
        *,
        full: bool,
        with_checks: bool,
        with_cures: bool = False,
        clock: Clock | None = None,
    ) -> None:
        require_known("scenario", scenarios, manifest["scenarios"])
        scenarios = list(dict.fromkeys(scenarios))
        self._benchmarks = _catalogues(manifest, "benchmarks", scenarios)
        checks = _catalogues(manifest, "checks", scenarios) if with_checks else {}

        every = [*checks.values(), *self._benchmarks.values()]
        require_known("step", steps, [step["name"] for each in every for step in each["steps"]])
        known_sizes = {name for each in self._benchmarks.values() for name in each["sizes"]}
        require_known("size", [name for name, _ in sizes], sorted(known_sizes))
        self.request = Request(brief=not full, sizes=dict(sizes))
        if steps:
            self.request["steps"] = steps
        if clock:
            self.request["clock"] = clock
        self.scripts: dict[str, ScriptTest] = {}
        self.measured = [name for name in self._benchmarks if self.clocks_of(name)]
        # The steps of each scenario: the proofs that demand their cure, and the other checks.
        self.cures: dict[str, list[str]] = {}
        self.checked: dict[str, list[str]] = {}
        for scenario, catalogue in checks.items():
            for step in chosen(catalogue, self.request):
                kind = self.cures if with_cures and step["demands_cure"] else self.checked
                kind.setdefault(scenario, []).append(step["name"])

    @property
    def scenarios(self) -> list[str]:
        return list(dict.fromkeys([*self.cures, *self.checked, *self.measured]))

    def measure_script(self, test: ScriptTest) -> None:
        self.scripts[test.script["name"]] = test
        self.measured.append(test.script["name"])

    def request_of(self, scenario: str) -> Request:
        return self.scripts[scenario].request if scenario in self.scripts else self.request

    def clocks_of(self, scenario: str) -> list[Clock]:
        if scenario in self.scripts:
            return [self.scripts[scenario].clock]
        steps = chosen(self._benchmarks[scenario], self.request)
        return list(dict.fromkeys(step["clock"] for step in steps))


def _catalogues(manifest: Manifest, kind: Kind, scenarios: list[str]) -> dict[str, Catalogue]:
    if not scenarios:
        return {}
    command = [*manifest["catalogue"], kind, *(manifest["folders"][name] for name in scenarios)]
    listing = subprocess.run(command, capture_output=True, text=True, check=False)
    if listing.returncode != 0:
        raise NetproofError(f"a scenario's {kind}.py does not load:\n{listing.stderr.rstrip()}")
    return dict(zip(scenarios, json.loads(listing.stdout), strict=True))
