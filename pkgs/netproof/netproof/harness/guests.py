"""The guests of one run: their boots, their consoles and the record of both."""

import hashlib
import os
import shlex
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from netproof.contract.driver import LOG_PREFIX
from netproof.contract.plan import Plan
from netproof.errors import NetproofError
from netproof.guest.layout import VMLINUX
from netproof.harness import accelerator, boot, kernel_config, leaks
from netproof.harness.machine import Machine
from netproof.harness.node import Node
from netproof.harness.scenario import Steps
from netproof.harness.watchdog import Alarm, require_no_fault, watched
from netproof.linux import build_id
from netproof.results import RUN_FILE, Boot, KernelRecord, Measurement, Run, write_json

CLOCKSOURCE = "/sys/devices/system/clocksource/clocksource0/current_clocksource"


class Guests:
    def __init__(self, plan: Plan, machines: Sequence[Machine], out_dir: Path) -> None:
        self.plan = plan
        self.out_dir = out_dir
        self.nodes = {
            each.name: Node(each, plan["nics"][each.name], plan["folder"], out_dir)
            for each in machines
        }
        self.is_solo = False
        # It stays set if the step ends the run.
        self.open_step: str | None = None
        self._machines = machines
        self._started: list[Machine] = []
        self._users_qemu_options = os.environ.get("QEMU_OPTS", "")
        self._record: Run | None = None

    @property
    def have_booted(self) -> bool:
        return self._record is not None

    @property
    def record(self) -> Run:
        assert self._record, "no guest has booted"
        return self._record

    def in_turn[Step](
        self, steps: Steps[Step], wanted: Sequence[str], scaled: Collection[str] = ()
    ) -> Iterator[tuple[str, Step]]:
        """Yield each wanted step once the guests that it needs are running."""
        self._require_nodes("more vCPUs are", scaled)
        self._require_nodes("the instruction clock is", steps.solo[:1] if steps.solo else [])
        for name in wanted:
            if steps.solo and steps.clock_of(name) == "instructions" and not self.is_solo:
                self._go_solo(steps.solo[0])
            elif not self._started:
                cores = accelerator.spare_cores(len(os.sched_getaffinity(0)))
                self.start(dict.fromkeys(scaled, f"-smp {cores}"))
            self.open_step = name
            yield name, steps.steps[name]
            self.open_step = None
        self.require_no_leaks()

    def start(self, more_options: Mapping[str, str]) -> None:
        """Boot every node, some with more arguments for QEMU."""
        image = Path(self.plan["kernel"]["image"]).read_bytes()
        identity = build_id.from_image(image)
        kernel_config.require_symbols(image, self.plan)
        if self.is_solo:
            chosen, options = "tcg", accelerator.INSTRUCTION_CLOCK_OPTIONS
        else:
            chosen, reason = accelerator.choose(
                self.plan["qemu"],
                self.plan["kernel"]["image"],
                planned=self.plan.get("accelerator", ""),
            )
            options = accelerator.QEMU_OPTIONS[chosen]
            self.log(f"accelerator: {chosen} ({reason})")
        boots = self._boot_together(options, more_options)
        with self.step("preparing the guests"):
            for machine in self._machines:
                self._prepare(machine, identity, chosen)
            self._record = self._record or self._describe(image, identity, chosen)
        self._record["boots"] += boots
        self.save()

    @contextmanager
    def step(
        self, name: str, seconds: int | None = None, alarm: Alarm = lambda: None
    ) -> Iterator[None]:
        with watched(self._machines, name, seconds or self.plan["step_seconds"], alarm):
            try:
                yield
            except AssertionError:
                self._end_step(name)
                raise
            self._end_step(name)

    def add_measurement(self, measurement: Measurement, step: str) -> None:
        if self.is_solo and measurement["clock"] == "wall":
            measurement["clock"] = "instructions"
        measurement["step"] = step
        self.record["measurements"].append(measurement)
        self.save()

    def console_size(self) -> int:
        return sum(len(machine.get_console_log()) for machine in self._machines)

    def stopped(self) -> list[str]:
        """Return the nodes whose QEMU has ended."""
        return [machine.name for machine in self._machines if not boot.is_running(machine)]

    def require_no_fault(self) -> None:
        require_no_fault(self._machines)

    def save(self) -> None:
        write_json(self.out_dir / RUN_FILE, self.record)

    def save_consoles(self) -> None:
        suffix = ".solo.console.log" if self.is_solo else ".console.log"
        for machine in self._started:
            (self.out_dir / f"{machine.name}{suffix}").write_text(machine.get_console_log())

    def end(self) -> None:
        for machine in self._machines:
            machine.crash()

    def log(self, message: str) -> None:
        run = f"{self.plan['scenario']} on {self.plan['kernel']['variant']}"
        print(f"{LOG_PREFIX}{run}: {message}", flush=True)

    def _require_nodes(self, what: str, names: Collection[str]) -> None:
        for name in names:
            if name not in self.nodes:
                raise NetproofError(
                    f"{what} wanted on {name}, but the nodes are: {', '.join(self.nodes)}"
                )

    def require_no_leaks(self) -> None:
        for machine in self._started if self.plan.get("finds_leaks") else []:
            with self.step(f"looking for leaks on {machine.name}"):
                leaks.require_none(self.nodes[machine.name])
            self.log(f"kmemleak finds nothing on {machine.name}")

    def _go_solo(self, name: str) -> None:
        self.require_no_leaks()
        self.save_consoles()
        self.end()
        self._started = []
        self.is_solo = True
        self._machines = [machine for machine in self._machines if machine.name == name]
        self.nodes = {name: self.nodes[name]}
        self.log(f"{name} runs alone, on the instruction clock")
        self.start({})

    def _boot_together(self, options: str, more_options: Mapping[str, str]) -> list[Boot]:
        def use_options_of(machine: Machine) -> None:
            more = more_options.get(machine.name, "")
            os.environ["QEMU_OPTS"] = f"{options} {more} {self._users_qemu_options}"

        started, boots = time.monotonic(), []
        for machine in self._machines:
            use_options_of(machine)
            self._started.append(machine)
            machine.start()
        for machine in self._machines:
            # A retry starts it again.
            use_options_of(machine)
            boots.append(booted := boot.boot(machine, self.plan["boot_seconds"], started))
            for stall in booted["stalls"]:
                self.log(f"{machine.name} was booted again after this: {stall}")
            retried = f", on try {len(booted['stalls']) + 1}" if booted["stalls"] else ""
            self.log(f"{machine.name} answered after {booted['seconds']:.1f} s{retried}")
        return boots

    def _prepare(self, machine: Machine, identity: str, accelerator_name: str) -> None:
        boot.confirm_kernel(machine, identity)
        boot.confirm_accelerator(machine, accelerator_name)
        # A user who names a CPU gets it.
        if "-cpu" not in self._users_qemu_options.split():
            boot.confirm_queued_spinlock(machine)
        boot.confirm_isolation(machine)
        node = self.nodes[machine.name]
        node.run_outside(self.plan["settle"])
        links = {VMLINUX: self.plan["kernel"]["vmlinux"], **self.plan.get("links", {})}
        node.run_outside("; ".join(shlex.join(["ln", "-s", links[name], name]) for name in links))
        if modules := self.plan.get("modules"):
            node.run_outside(shlex.join(["modprobe", "--all", *modules]))
        node.claim_nics()

    def _describe(self, image: bytes, identity: str, accelerator_name: str) -> Run:
        first = self.nodes[self._machines[0].name]
        release, clocksource = first.run_outside(f"uname -r; cat {CLOCKSOURCE}").split()
        self.log(f"every node runs Linux {release}, build ID {identity}")
        return Run(
            scenario=self.plan["scenario"],
            kernel=KernelRecord(
                variant=self.plan["kernel"]["variant"],
                release=release,
                build_id=identity,
                image_sha256=hashlib.sha256(image).hexdigest(),
                patches=[patch["name"] for patch in self.plan["kernel"]["patches"]],
            ),
            accelerator=accelerator_name,
            # It has this name for a second or so after boot.
            clocksource=clocksource.removesuffix("-early"),
            topology={
                name: {nic["name"]: nic["segment"] for nic in nics}
                for name, nics in self.plan["nics"].items()
            },
            boots=[],
            checks={},
            measurements=[],
            curves=[],
        )

    def _end_step(self, step: str) -> None:
        """Clean up, and wait until each console has caught up, so that no report is missed."""
        marker = f"end of {step}."
        for node in self.nodes.values():
            node.clean_up()
        for machine in self._machines:
            self.nodes[machine.name].run_outside(f"echo {shlex.quote(f'<3>{marker}')} >/dev/kmsg")
            while marker not in machine.get_console_log():
                time.sleep(0.02)
