"""Builds the kernels without and with the user's change, and runs all that was asked for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from netproof.errors import NetproofError, UntestableError
from netproof.program.drivers import Driver
from netproof.program.experiment import Experiment, JobError, new_folder
from netproof.program.manifest import Manifest
from netproof.program.nix import FIRST_BUILD
from netproof.program.processes import say
from netproof.program.rounds import Effort, Rounds
from netproof.program.scripts import ScriptTest
from netproof.program.selection import Selection
from netproof.report import verdicts
from netproof.results import WITH, WITHOUT, Judgement, series_of, side_after
from netproof.trial import gate, lint, proving, regressions, scripts
from netproof.trial.kernel import WITH_CHANGE, WITHOUT_CHANGE, Prepared
from netproof.trial.scripts import Selftest, UsersScript
from netproof.trial.symbols import Symbols


@dataclass(frozen=True)
class Wishes:
    selection: Selection
    effort: Effort
    scripts: list[UsersScript]
    selftests: list[Selftest]
    # Of each script on each kernel, before any that measure it.
    boots: int
    seconds: int | None
    is_guard: bool
    measures: bool
    lint: bool
    each: bool
    profile: bool
    out_dir: Path | None


def judge(manifest: Manifest, prepared: Prepared, wishes: Wishes) -> Judgement:
    for selftest in wishes.selftests:
        scripts.require_in(selftest, prepared.trees)
    experiment = Experiment(manifest, (WITHOUT, WITH), new_folder(wishes.out_dir))
    if prepared.trial.is_wide:
        say("scripts and selftests have a kernel of their own, with more network features")
    say(f"building the kernel without your change. {FIRST_BUILD}")
    try:
        prepared.nix.kernel(WITHOUT_CHANGE)
    except NetproofError as error:
        if not prepared.trial.shares_config or not prepared.trial.fragments:
            raise
        raise UntestableError("the kernel does not build with your config; see above") from error
    parts: list[Judgement] = []
    with experiment.recording():
        try:
            for part in _Trial(prepared, wishes, experiment).parts():
                parts.append(part)
        except (JobError, UntestableError) as error:
            parts.append(gate.untestable(error))
        verdict = experiment.results["verdict"] = gate.weigh(parts)
    return verdict


class _Trial:
    def __init__(self, prepared: Prepared, wishes: Wishes, experiment: Experiment) -> None:
        self._prepared = prepared
        self._nix = prepared.nix
        self._wishes = wishes
        self._selection = wishes.selection
        self._experiment = experiment
        self._symbols = Symbols(prepared)

    def parts(self) -> Iterator[Judgement]:
        """A script or a proof that fails ends the trial. Lint does not."""
        wishes, selection, results = self._wishes, self._selection, self._experiment.results
        if wishes.lint:
            results["lint"] = lint.lint(self._prepared)
            yield lint.conclude(results["lint"])
        kernels = self._build_kernels()
        tests = self._script_tests()
        # Everything is built first, so that no build disturbs a run.
        drivers = {name: self._drivers(name, kernels) for name in selection.scenarios}
        for name, test in tests.items():
            drivers[name] = self._drivers(test.topology, kernels, test.share)

        shown = {
            name: proving.prove_script(
                *(self._experiment, test, drivers[name], self._symbols),
                boots=wishes.boots,
                is_guard=wishes.is_guard,
            )
            for name, test in tests.items()
        } | {
            name: proving.prove_steps(self._experiment, name, steps, drivers[name])
            for name, steps in selection.cures.items()
        }
        self._hint_at_configs(shown)
        if all(each["word"] in ("good", "undecided") for each in shown.values()):
            for name, test in tests.items():
                sides = self._experiment.measurable_sides(name, kernels)
                if wishes.measures and {WITHOUT, WITH} <= set(sides):
                    drivers[name] = {side: drivers[name][side] for side in sides}
                    selection.measure_script(test)
            if selection.checked or selection.measured:
                yield from self._compare(drivers, shown)
        yield from shown.values()

    def _build_kernels(self) -> dict[str, str]:
        """Return each side's kernel."""
        kernels = {WITHOUT: WITHOUT_CHANGE, WITH: WITH_CHANGE}
        if self._wishes.each:
            between = self._prepared.kernel_after_each[:-1]
            kernels |= {side_after(number): each for number, each in enumerate(between, 1)}
            names = [patch.name for patch in self._prepared.changes]
            self._experiment.results["series"] = series_of(names, (WITHOUT, WITH))
        for side, kernel in list(kernels.items())[1:]:
            which = "with your change" if side == WITH else side
            say(f"building the kernel {which}")
            try:
                self._prepared.build(kernel)
            except NetproofError as error:
                raise UntestableError(
                    f"the kernel {which} does not build; the reason is above"
                ) from error
        if not self._prepared.trial.tree:
            self._symbols.require_some_change_built()
        return kernels

    def _script_tests(self) -> dict[str, ScriptTest]:
        wishes = self._wishes
        tests = [script.as_test(self._nix, wishes.seconds) for script in wishes.scripts]
        if wishes.selftests:
            say("building the selftests")
            listed = "".join(f"{each.path}\n" for each in wishes.selftests)
            try:
                built = self._nix.workshop(WITH_CHANGE, "selftests", {scripts.VARIABLE: listed})
            except NetproofError as error:
                raise UntestableError("the selftests do not build; the reason is above") from error
            tests += [each.as_test(built, wishes.seconds) for each in wishes.selftests]
        return {test.script["name"]: test for test in tests}

    def _drivers(
        self, scenario: str, kernels: dict[str, str], share: Path | None = None
    ) -> dict[str, Driver]:
        drivers = self._nix.drivers(scenario, kernels)
        return {side: replace(driver, share=share) for side, driver in drivers.items()}

    def _hint_at_configs(self, shown: dict[str, Judgement]) -> None:
        for selftest in self._wishes.selftests:
            verdict = shown[selftest.name]
            is_unexplained = (
                verdict["word"] in ("bad", "untestable") and "--config" not in verdict["cause"]
            )
            if is_unexplained and (flags := self._symbols.for_selftest(selftest)):
                say(f"the tests in {selftest.path.parent} may also need some of: {flags}")

    def _compare(
        self, drivers: dict[str, dict[str, Driver]], shown: dict[str, Judgement]
    ) -> Iterator[Judgement]:
        """A script that passes on both kernels may still show a gain, which amends `shown`."""
        selection, results = self._selection, self._experiment.results
        hopeful = {name for name in selection.scripts if shown[name]["word"] == "undecided"}
        measured = {name: drivers[name] for name in selection.measured}
        rounds = Rounds(self._experiment, measured, selection, self._wishes.effort)
        faults = regressions.find(rounds, drivers, lambda metrics: gate.in_doubt(metrics, hopeful))
        if not faults:
            rounds.profile(everything=self._wishes.profile)
        metrics = verdicts.judge(results)
        for name in hopeful:
            shown[name] = gate.gain_of(name, metrics) or shown[name]
        yield gate.conclude(faults, metrics)
