"""Interrupts the scenario when a kernel reports a fault or a step takes too long."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from netproof.harness import console
from netproof.harness.failure import RunFailedError
from netproof.harness.machine import Machine
from netproof.text import tail

POLL_SECONDS = 0.1
# A trace is taken as whole once the console has been still for this long.
TRACE_QUIET_SECONDS = 0.5
TRACE_LIMIT_SECONDS = 5

type Alarm = Callable[[], RunFailedError | None]


class KernelFaultError(RunFailedError):
    def __init__(self, machine: Machine, fault: console.Fault) -> None:
        message = f"{fault.kind} on the console of {machine.name}:\n{fault.trace}"
        super().__init__("kernel fault", message)
        self.kind = fault.kind


class HangError(RunFailedError):
    def __init__(self, message: str) -> None:
        super().__init__("hang", message)


def describe_consoles(machines: Sequence[Machine]) -> str:
    return "".join(
        f"\n--- last console lines of {machine.name} ---\n{tail(machine.get_console_log(), 60)}"
        for machine in machines
    )


class _Scanner:
    """Reads each console line once, except the last, which may still be growing."""

    def __init__(self, machines: Sequence[Machine]) -> None:
        self._machines = machines
        self._scanned = [0] * len(machines)

    def fault(self) -> KernelFaultError | None:
        for position, machine in enumerate(self._machines):
            log = machine.get_console_log()
            if fault := console.find_fault(log, self._scanned[position]):
                return KernelFaultError(machine, console.find_fault(_settled(machine)) or fault)
            self._scanned[position] = log.rfind("\n") + 1
        return None


def require_no_fault(machines: Sequence[Machine]) -> None:
    if fault := _Scanner(machines).fault():
        raise fault


def _settled(machine: Machine) -> str:
    limit = time.monotonic() + TRACE_LIMIT_SECONDS
    previous, log = "", machine.get_console_log()
    while log != previous and time.monotonic() < limit:
        time.sleep(TRACE_QUIET_SECONDS)
        previous, log = log, machine.get_console_log()
    return log


@contextmanager
def watched(
    machines: Sequence[Machine], step: str, seconds: float, other_alarm: Alarm = lambda: None
) -> Iterator[None]:
    """Run a step under watch. Call it from the main thread, with the machines started.

    Drivers block on a socket while a guest works, and only a signal ends that.
    """
    scanner = _Scanner(machines)
    finished = threading.Event()
    alarms: list[RunFailedError] = []
    deadline = time.monotonic() + seconds
    main_thread = threading.get_ident()

    def watch() -> None:
        while not finished.wait(POLL_SECONDS):
            alarm = scanner.fault() or other_alarm()
            if alarm is None and time.monotonic() > deadline:
                alarm = HangError(
                    f"timeout: {step} took more than {seconds:g} s{describe_consoles(machines)}"
                )
            if alarm:
                alarms.append(alarm)
                signal.pthread_kill(main_thread, signal.SIGUSR1)
                return

    def interrupt(*_: object) -> None:
        if not finished.is_set():
            finished.set()
            raise alarms[0]

    previous_handler = signal.signal(signal.SIGUSR1, interrupt)
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    except Exception:
        # A panic also breaks the connection to the guest, and that can be noticed first.
        finished.set()
        time.sleep(TRACE_QUIET_SECONDS)
        raise
    finally:
        finished.set()
        watcher.join()
        signal.signal(signal.SIGUSR1, previous_handler)
        if alarm := (alarms[0] if alarms else scanner.fault()):
            raise alarm from None
