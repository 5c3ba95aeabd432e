"""Starts the guests, and confirms that they are what the plan says."""

import re
import time

from netproof.errors import NetproofError
from netproof.harness import console
from netproof.harness.machine import Machine
from netproof.harness.watchdog import HangError, KernelFaultError, watched
from netproof.linux import build_id
from netproof.results import Boot

# The QEMU back ends that end inside the test.
_CLOSED_BACKENDS = {"nic", "vde"}
CLOCK_RETRIES = 4


def boot(machine: Machine, seconds: float, started: float | None = None) -> Boot:
    """Boot to the root shell. If the emulator fails before init, it gets one retry.

    A guest whose clock runs at the wrong rate gets a few, as no kernel is to blame for that.

    `started` is the monotonic time of a start that is already under way.
    """
    stalls: list[str] = []
    has_failed = False
    while True:
        if stalls or started is None:
            started = time.monotonic()
        machine.start()
        try:
            with watched([machine], f"booting {machine.name}", seconds):
                _connect(machine)
                machine.execute("true", timeout=None)
            if console.misjudged_its_clock(machine.get_console_log()):
                raise NetproofError(f"{machine.name} misjudged the rate of its clock")
        except Exception as error:
            log = machine.get_console_log()
            if console.misjudged_its_clock(log):
                if len(stalls) >= CLOCK_RETRIES:
                    raise
            elif has_failed or not _is_the_emulators(error, log):
                raise
            else:
                has_failed = True
            stalls.append(str(error))
            machine.crash()
        else:
            return Boot(node=machine.name, seconds=time.monotonic() - started, stalls=stalls)


def _is_the_emulators(error: Exception, log: str) -> bool:
    """Only a stall or an abort of QEMU is, and only before init."""
    if console.reached_init(log):
        return False
    if isinstance(error, KernelFaultError):
        return error.kind in console.STALLS
    return isinstance(error, HangError) or console.qemu_aborted(log)


def _connect(machine: Machine) -> None:
    """Wait for the shell until our own deadline; the NixOS driver gives up after 300 s."""
    while True:
        try:
            return machine.connect()
        except RuntimeError as error:
            if "did not start in time" not in str(error):
                raise


def is_running(machine: Machine) -> bool:
    try:
        return "running" in machine.send_monitor_command("info status")
    except (NetproofError, OSError):
        return False


def confirm_kernel(machine: Machine, expected_build_id: str) -> None:
    _, notes = machine.execute("od -An -v -tx1 /sys/kernel/notes", timeout=None)
    actual = build_id.from_notes(bytes.fromhex(notes))
    if actual != expected_build_id:
        raise NetproofError(
            f"{machine.name} runs the wrong kernel: build ID {actual}, not {expected_build_id}"
        )


def confirm_accelerator(machine: Machine, expected: str) -> None:
    actual = "kvm" if "enabled" in machine.send_monitor_command("info kvm") else "tcg"
    if actual != expected:
        raise NetproofError(f"{machine.name} runs under {actual}, not {expected}")


def confirm_queued_spinlock(machine: Machine) -> None:
    _, flags = machine.execute("grep -m1 ^flags /proc/cpuinfo", timeout=None)
    if "hypervisor" in flags.split():
        raise NetproofError(
            f"{machine.name} sees a hypervisor, so its spinlocks do not queue as on hardware"
        )


def confirm_isolation(machine: Machine) -> None:
    backends = set(re.findall(r"\btype=([\w-]+)", machine.send_monitor_command("info network")))
    if others := backends - _CLOSED_BACKENDS:
        raise NetproofError(
            f"{machine.name} could reach the host's network through: {', '.join(sorted(others))}"
        )
