"""The entry point that both platforms' test scripts call."""

import hashlib
import importlib
import json
import os
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from netproof.errors import NetproofError
from netproof.harness import accelerator, boot, build_id
from netproof.harness.machine import Machine
from netproof.harness.node import Node
from netproof.harness.plan import Plan
from netproof.harness.scenario import Benchmarks, Checks
from netproof.harness.watchdog import watched
from netproof.loader import PACKAGE, load_scenario_package
from netproof.results import RUN_FILE, KernelRecord, Run, write_json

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
    for machine in machines:
        machine.crash()


def claimed_proofs(plan: Plan, checks: Checks) -> set[str]:
    """Return the scenario's proofs that the kernel's patches name."""
    claimed = set()
    for patch in plan["kernel"]["patches"]:
        for scenario, _, proof in (name.partition(":") for name in patch["proofs"]):
            if scenario != plan["scenario"]:
                continue
            if proof not in checks.proofs:
                raise NetproofError(
                    f"patch {patch['name']} names {proof}, but the proofs of {scenario} are: "
                    + ", ".join(sorted(checks.proofs))
                )
            claimed.add(proof)
    return claimed


class _Session:
    def __init__(self, plan: Plan, machines: Sequence[Machine], out_dir: Path) -> None:
        self._plan = plan
        self._machines = machines
        self._out_dir = out_dir
        self._started: list[Machine] = []
        self._nodes = {m.name: Node(m, plan["nics"][m.name], plan["folder"]) for m in machines}

    def check(self, checks: Checks) -> None:
        claimed = claimed_proofs(self._plan, checks)
        record = self._boot()
        for name, step in checks.steps.items():
            started = time.monotonic()
            try:
                with self._step(name):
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
        record = self._boot()
        for name, step in benchmarks.steps.items():
            self._log(f"measuring {name}")
            with self._step(name):
                for measurement in step(self._nodes):
                    self._log(f"  {measurement['name']}")
                    record["measurements"].append(measurement)
                    self._save(record)

    def save_consoles(self) -> None:
        for machine in self._started:
            (self._out_dir / f"{machine.name}.console.log").write_text(machine.get_console_log())

    def _boot(self) -> Run:
        plan, kernel = self._plan, self._plan["kernel"]
        image = Path(kernel["image"]).read_bytes()
        identity = build_id.from_image(image)
        choice = accelerator.choose(plan["qemu"], kernel["image"])
        self._log(f"accelerator: {choice.name} ({choice.reason})")
        options = accelerator.QEMU_OPTIONS[choice.name]
        os.environ["QEMU_OPTS"] = f"{options} {os.environ.get('QEMU_OPTS', '')}"

        boots = []
        for machine in self._machines:
            self._started.append(machine)
            boots.append(boot.boot(machine, plan["boot_seconds"]))
            retried = ", on the second try" if boots[-1]["stalls"] else ""
            self._log(f"{machine.name} answered after {boots[-1]['seconds']:.1f} s{retried}")

        with self._step("preparing the guests"):
            for machine in self._machines:
                boot.confirm_kernel(machine, identity)
                boot.confirm_accelerator(machine, choice.name)
                boot.confirm_isolation(machine)
                self._nodes[machine.name].run_outside(plan["settle"])
                self._nodes[machine.name].claim_nics()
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
            self._nodes[machine.name].run_outside(f"echo '<3>{marker}' >/dev/kmsg")
            while marker not in machine.get_console_log():
                time.sleep(0.02)

    def _save(self, record: Run) -> None:
        write_json(self._out_dir / RUN_FILE, record)

    def _log(self, message: str) -> None:
        run = f"{self._plan['scenario']} on {self._plan['kernel']['variant']}"
        print(f"{LOG_PREFIX}{run}: {message}", flush=True)
