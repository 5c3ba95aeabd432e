"""The entry point that both platforms' test scripts call."""

import hashlib
import importlib
import json
import os
import shlex
import time
import traceback
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from netproof.errors import NetproofError
from netproof.guest.layout import VMLINUX
from netproof.harness import accelerator, boot, build_id
from netproof.harness.claims import broken_guards, claimed_proofs
from netproof.harness.machine import Machine
from netproof.harness.node import Node
from netproof.harness.plan import Plan
from netproof.harness.scenario import Benchmarks, Checks, Proof, RegressionError, Steps
from netproof.harness.watchdog import watched
from netproof.loader import PACKAGE, load_scenario_package
from netproof.results import CONTROLS, RUN_FILE, Boot, KernelRecord, Run, write_json

# Set to "bench" to measure. A derivation never sees it, so it always checks.
MODE = "NETPROOF_MODE"
LOG_PREFIX = "netproof: "
CLOCKSOURCE = "/sys/devices/system/clocksource/clocksource0/current_clocksource"


def run_scenario(plan_file: str, machines: Sequence[Machine], out_dir: Path) -> None:
    plan: Plan = json.loads(Path(plan_file).read_text())
    load_scenario_package(plan["folder"])
    session = _Session(plan, machines, out_dir)
    try:
        if os.environ.get(MODE) == "bench":
            session.measure(importlib.import_module(f"{PACKAGE}.benchmarks").benchmarks)
        else:
            session.check(importlib.import_module(f"{PACKAGE}.checks").checks)
    finally:
        session.save_consoles()
    session.end_guests()


class _Session:
    def __init__(self, plan: Plan, machines: Sequence[Machine], out_dir: Path) -> None:
        self._plan = plan
        self._machines = machines
        self._out_dir = out_dir
        self._started: list[Machine] = []
        self._solo = False
        self._scaled: Collection[str] = ()
        self._users_qemu_options = os.environ.get("QEMU_OPTS", "")
        self._nodes = {m.name: Node(m, plan["nics"][m.name], plan["folder"]) for m in machines}

    def check(self, checks: Checks) -> None:
        claimed = claimed_proofs(self._plan, checks)
        broken = broken_guards(self._plan, checks)
        record = self._boot(checks)
        for name, step in self._in_turn(checks, broken or checks.steps, record):
            started = time.monotonic()
            try:
                with self._step(name):
                    if broken:
                        self._expect_regression(step)
                    else:
                        step(self._nodes, name in claimed)
            except AssertionError:
                # The guests are sound, so the remaining checks can have their say.
                self._log(f"FAILED {name}\n{traceback.format_exc(limit=-2)}")
                record["checks"][name] = "failed"
            else:
                self._log(f"ok {name} ({time.monotonic() - started:.0f} s)")
                record["checks"][name] = "passed"
            self._save(record)
        if failed := [name for name, outcome in record["checks"].items() if outcome == "failed"]:
            raise NetproofError(f"failed: {', '.join(failed)}")

    def measure(self, benchmarks: Benchmarks) -> None:
        is_control = self._plan["kernel"]["variant"] == CONTROLS
        wanted = benchmarks.controlled if is_control else set(benchmarks.steps)
        if is_control and not wanted:
            return
        self._require_nodes("more vCPUs are", benchmarks.scaled_nodes)
        self._scaled = benchmarks.scaled_nodes
        record = self._boot(benchmarks)
        for name, step in self._in_turn(benchmarks, wanted, record):
            self._log(f"measuring {name}")
            with self._step(name):
                for measurement in step(self._nodes):
                    self._log(f"  {measurement['name']}")
                    if self._solo and measurement["clock"] == "wall":
                        measurement["clock"] = "instructions"
                    record["measurements"].append(measurement)
                    self._save(record)

    def save_consoles(self) -> None:
        suffix = ".solo.console.log" if self._solo else ".console.log"
        for machine in self._started:
            (self._out_dir / f"{machine.name}{suffix}").write_text(machine.get_console_log())

    def end_guests(self) -> None:
        for machine in self._machines:
            machine.crash()

    def _expect_regression(self, guard: Proof) -> None:
        try:
            guard(self._nodes, False)
        except RegressionError as regression:
            self._log(f"caught: {regression}")
        else:
            raise AssertionError("the guard passed in spite of its control")

    def _require_nodes(self, what: str, names: Collection[str]) -> None:
        for name in names:
            if name not in self._nodes:
                raise NetproofError(
                    f"{what} wanted on {name}, but the nodes are: {', '.join(self._nodes)}"
                )

    def _in_turn[Step](
        self, steps: Steps[Step], wanted: Collection[str], record: Run
    ) -> Iterator[tuple[str, Step]]:
        """Yield each wanted step once the guests that it needs are running."""
        for position, (name, step) in enumerate(steps.steps.items()):
            if name not in wanted:
                continue
            if steps.solo and steps.solo[1] <= position and not self._solo:
                self._go_solo(steps.solo[0], record)
            yield name, step

    def _go_solo(self, name: str, record: Run) -> None:
        self.save_consoles()
        self.end_guests()
        self._started = []
        self._solo = True
        self._scaled = ()
        self._machines = [machine for machine in self._machines if machine.name == name]
        self._nodes = {name: self._nodes[name]}
        self._log(f"{name} goes on alone, on the instruction clock")
        options, identity = accelerator.INSTRUCTION_CLOCK_OPTIONS, record["kernel"]["build_id"]
        record["boots"] += self._start_guests("tcg", options, identity)

    def _start_guests(self, accelerator_name: str, options: str, identity: str) -> list[Boot]:
        boots = []
        for machine in self._machines:
            cores = accelerator.spare_cores(len(os.sched_getaffinity(0)))
            smp = f"-smp {cores}" if machine.name in self._scaled else ""
            os.environ["QEMU_OPTS"] = f"{options} {smp} {self._users_qemu_options}"
            self._started.append(machine)
            boots.append(boot.boot(machine, self._plan["boot_seconds"]))
            retried = ", on the second try" if boots[-1]["stalls"] else ""
            self._log(f"{machine.name} answered after {boots[-1]['seconds']:.1f} s{retried}")

        with self._step("preparing the guests"):
            for machine in self._machines:
                boot.confirm_kernel(machine, identity)
                boot.confirm_accelerator(machine, accelerator_name)
                boot.confirm_isolation(machine)
                node = self._nodes[machine.name]
                node.run_outside(self._plan["settle"])
                node.run_outside(shlex.join(["ln", "-s", self._plan["kernel"]["vmlinux"], VMLINUX]))
                node.claim_nics()
        return boots

    def _boot[Step](self, steps: Steps[Step]) -> Run:
        plan, kernel = self._plan, self._plan["kernel"]
        if steps.solo:
            self._require_nodes("the instruction clock is", [steps.solo[0]])
        image = Path(kernel["image"]).read_bytes()
        identity = build_id.from_image(image)
        choice = accelerator.choose(plan["qemu"], kernel["image"])
        self._log(f"accelerator: {choice.name} ({choice.reason})")
        boots = self._start_guests(choice.name, accelerator.QEMU_OPTIONS[choice.name], identity)
        with self._step("reading the kernel's release"):
            first = self._nodes[self._machines[0].name]
            release, clocksource = first.run_outside(f"uname -r; cat {CLOCKSOURCE}").split()
        self._log(f"every node runs Linux {release}, build ID {identity}")

        record = Run(
            scenario=plan["scenario"],
            kernel=KernelRecord(
                variant=kernel["variant"],
                release=release,
                build_id=identity,
                image_sha256=hashlib.sha256(image).hexdigest(),
                patches=[patch["name"] for patch in kernel["patches"]],
            ),
            accelerator=choice.name,
            clocksource=clocksource,
            boots=boots,
            checks={},
            measurements=[],
        )
        self._save(record)
        return record

    @contextmanager
    def _step(self, name: str) -> Iterator[None]:
        with watched(self._machines, name, self._plan["step_seconds"]):
            yield
            self._flush_consoles(name)

    def _flush_consoles(self, step: str) -> None:
        """Wait until each console has caught up, so that no late report is missed."""
        marker = f"end of {step}."
        for machine in self._machines:
            self._nodes[machine.name].run_outside(f"echo {shlex.quote(f'<3>{marker}')} >/dev/kmsg")
            while marker not in machine.get_console_log():
                time.sleep(0.02)

    def _save(self, record: Run) -> None:
        write_json(self._out_dir / RUN_FILE, record)

    def _log(self, message: str) -> None:
        run = f"{self._plan['scenario']} on {self._plan['kernel']['variant']}"
        print(f"{LOG_PREFIX}{run}: {message}", flush=True)
