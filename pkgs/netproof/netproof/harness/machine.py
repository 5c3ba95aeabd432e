"""The part of the NixOS test driver's machine API that netproof uses."""

from typing import Protocol


class Machine(Protocol):
    @property
    def name(self) -> str: ...

    def start(self) -> None:
        """Start QEMU, with the QEMU_OPTS of this moment. Returns before the boot ends."""

    def connect(self) -> None:
        """Wait for the guest's root shell."""

    def execute(self, command: str, *, timeout: int | None) -> tuple[int, str]:
        """Return the exit status and standard output. Standard error goes to the console."""

    def send_monitor_command(self, command: str) -> str: ...

    def get_console_log(self) -> str: ...

    def crash(self) -> None:
        """End QEMU at once."""
