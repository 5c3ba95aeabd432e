"""How a scenario declares its checks and benchmarks."""

import importlib.util
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from netproof.contract.catalogue import Catalogue, Entry, chosen
from netproof.contract.request import Clock, Request
from netproof.errors import NetproofError
from netproof.guest.loader import PACKAGE, load_scenario_package
from netproof.harness.node import Node
from netproof.results import Finding

type Nodes = Mapping[str, Node]
type Guard = Callable[[Nodes], None]
type Proof = Callable[[Nodes, bool], None]
type Benchmark = Callable[[Nodes], Iterable[Finding]]


class RegressionError(AssertionError):
    """What a guard is there to catch. On the controls kernel no other failure counts."""


def require(condition: bool, regression: str) -> None:
    if not condition:
        raise RegressionError(regression)


@dataclass
class Size:
    """A number that the command line can set. Read `value` inside a step."""

    full: int
    brief: int
    value: int


class Steps[Step]:
    def __init__(self) -> None:
        self.steps: dict[str, Step] = {}
        # The node that goes on alone, and how many steps come before that.
        self.solo: tuple[str, int] | None = None
        self.sizes: dict[str, Size] = {}
        self.is_brief = False
        self._long: set[str] = set()
        self._demanding: set[str] = set()

    def size(self, name: str, full: int, brief: int | None = None) -> Size:
        self.sizes[name] = Size(full, brief or full, full)
        return self.sizes[name]

    def long(self, function: Step) -> Step:
        """Leave a registered step out of brief runs, unless they name it."""
        self._long.add(next(name for name, step in self.steps.items() if step is function))
        return function

    def clock_of(self, name: str) -> Clock:
        is_solo = self.solo and self.solo[1] <= list(self.steps).index(name)
        return "instructions" if is_solo else "wall"

    def catalogue(self) -> Catalogue:
        steps = [
            Entry(
                name=name,
                clock=self.clock_of(name),
                is_long=name in self._long,
                demands_cure=name in self._demanding,
            )
            for name in self.steps
        ]
        return Catalogue(steps=steps, sizes=list(self.sizes))

    def configure(self, request: Request) -> list[str]:
        """Set the sizes, and return the steps that the request asks for."""
        self.is_brief = request.get("brief", False)
        for name, size in self.sizes.items():
            usual = size.brief if self.is_brief else size.full
            size.value = request.get("sizes", {}).get(name, usual)
        return [step["name"] for step in chosen(self.catalogue(), request)]

    def use_instruction_clock(self, node: str) -> None:
        """Run the steps below on a fresh boot of this node alone.

        Its clocks then advance by a nanosecond for each instruction, whatever
        the host is doing, and skip ahead while it is idle.
        """
        if self.solo:
            raise NetproofError(f"the instruction clock is already in use, on {self.solo[0]}")
        self.solo = node, len(self.steps)


class Checks(Steps[Proof]):
    """A scenario's checks.py has one, named `checks`. They run in the order written."""

    def __init__(self) -> None:
        super().__init__()
        self.proofs: set[str] = set()

    def guard(self, function: Guard) -> Guard:
        """Register something that must hold on every kernel."""
        self.steps[function.__name__] = lambda nodes, _: function(nodes)
        return function

    def proof(self, function: Proof) -> Proof:
        """Register a problem and its cure.

        The second argument says whether the kernel has a patch that names this
        proof, or upstream's equal of one. Assert the cure if so, and the problem if not.
        """
        self.steps[function.__name__] = function
        self.proofs.add(function.__name__)
        return function

    def cure(self, function: Proof) -> Proof:
        """Register a proof that, under `try`, demands its symptom without and its cure with."""
        self._demanding.add(function.__name__)
        return self.proof(function)


class Benchmarks(Steps[Benchmark]):
    """A scenario's benchmarks.py has one, named `benchmarks`."""

    def __init__(self) -> None:
        super().__init__()
        self.controlled: set[str] = set()
        self.scaled_nodes: set[str] = set()

    def add(self, function: Benchmark) -> Benchmark:
        self.steps[function.__name__] = function
        return function

    def add_with_control(self, function: Benchmark) -> Benchmark:
        """Register a benchmark that runs on the controls kernel as well."""
        self.controlled.add(function.__name__)
        return self.add(function)

    def scale_with_host(self, node: str) -> None:
        """Give a node as many vCPUs as the host can spare, except on the instruction clock."""
        self.scaled_nodes.add(node)


def load_checks(folder: str) -> Checks:
    load_scenario_package(folder)
    checks: Checks = importlib.import_module(f"{PACKAGE}.checks").checks
    return checks


def load_benchmarks(folder: str) -> Benchmarks:
    """A scenario need not have any."""
    load_scenario_package(folder)
    if importlib.util.find_spec(f"{PACKAGE}.benchmarks") is None:
        return Benchmarks()
    benchmarks: Benchmarks = importlib.import_module(f"{PACKAGE}.benchmarks").benchmarks
    return benchmarks
