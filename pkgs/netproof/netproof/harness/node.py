"""A booted guest, as a scenario sees it."""

import json
import shlex
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import cast

from netproof.contract.plan import Nic
from netproof.errors import NetproofError
from netproof.guest.call import command_for
from netproof.guest.hypervisor import LINK_REQUEST
from netproof.guest.system import ONLY_ON_DEBUG_KERNEL
from netproof.harness.machine import Machine
from netproof.text import tail

# Scenarios work in a network namespace of their own, out of reach of udev and
# of whatever else the guest's distribution runs.
NAMESPACE = "netproof"
REQUEST_POLL_SECONDS = 0.02


class Node:
    def __init__(
        self, machine: Machine, nics: list[Nic], scenario_folder: str, out_dir: Path = Path()
    ) -> None:
        self.name = machine.name
        self._machine = machine
        self._nics = {nic["name"]: nic for nic in nics}
        self._folder = scenario_folder
        self._out_dir = out_dir
        self._undos: list[str] = []

    def claim_nics(self) -> None:
        """Move the topology's NICs, unopened, into the scenario's namespace."""
        links = json.loads(self.run_outside(f"ip netns add {NAMESPACE}; ip -json link"))
        names = {link.get("address"): link["ifname"] for link in links}
        commands = [f"ip -netns {NAMESPACE} link set lo up"]
        for name, nic in self._nics.items():
            if nic["mac"] not in names:
                raise NetproofError(f"{self.name} has no NIC with address {nic['mac']} for {name}")
            commands.append(f"ip link set {names[nic['mac']]} netns {NAMESPACE} name {name}")
        self.run_outside("; ".join(commands))

    def run_outside(self, command: str) -> str:
        """Run a shell command in the guest's root namespace and return its output."""
        status, output = self._machine.execute(command, timeout=None)
        if status != 0:
            raise NetproofError(
                f"{self.name}: exit status {status} from: {command}\n{output}"
                f"{tail(self._machine.get_console_log(), 30)}"
            )
        return output

    def save(self, name: str, text: str) -> None:
        """Keep a file beside the run's logs."""
        (self._out_dir / name).write_text(text)

    def run(self, command: str, *, undo: str | None = None) -> str:
        """Run a shell command in the scenario's namespace and return its output.

        If it succeeds, `undo` runs when the step ends, even after a failed assertion.
        """
        output = self.run_outside(_in_namespace(command))
        if undo:
            self._undos.append(undo)
        return output

    def clean_up(self) -> None:
        while self._undos:
            self.run(self._undos.pop())

    def succeeds(self, command: str) -> bool:
        return self._machine.execute(_in_namespace(command), timeout=None)[0] == 0

    @cached_property
    def is_debug(self) -> bool:
        """Whether the kernel has KASAN and lockdep, and so needs a lighter workload."""
        return self.succeeds(f"test -e {ONLY_ON_DEBUG_KERNEL}")

    @cached_property
    def linux(self) -> tuple[int, int]:
        """The kernel's version, for behaviour that upstream has changed."""
        major, minor, _ = self.run("uname -r").split(".", 2)
        return int(major), int(minor)

    def call[**P, R](self, function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Run a module-level function in the guest. Arguments and result travel as JSON."""
        arguments = json.dumps([args, kwargs])
        command = command_for(self._folder, function.__module__, function.__name__, arguments)
        with self._serving_link_requests():
            return cast("R", json.loads(self.run(command)))

    def set_link(self, nic: str, *, up: bool) -> None:
        """Plug or pull a NIC's cable, from the hypervisor."""
        netdev = self._nics[nic]["netdev"]
        self._machine.send_monitor_command(f"set_link {netdev} {'on' if up else 'off'}")

    @contextmanager
    def _serving_link_requests(self) -> Iterator[None]:
        finished = threading.Event()

        def serve(position: int) -> None:
            while not finished.wait(REQUEST_POLL_SECONDS):
                for request in LINK_REQUEST.finditer(self._machine.get_console_log(), position):
                    self.set_link(request[1], up=request[2] == "on")
                    position = request.end()

        server = threading.Thread(
            target=serve, args=(len(self._machine.get_console_log()),), daemon=True
        )
        server.start()
        try:
            yield
        finally:
            finished.set()
            server.join(timeout=1)


def _in_namespace(command: str) -> str:
    return f"ip netns exec {NAMESPACE} bash -euo pipefail -c {shlex.quote(command)}"
