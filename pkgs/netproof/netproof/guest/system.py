"""Small helpers for setting a guest up."""

import fcntl
import os
import struct
import subprocess
import sys
from collections.abc import Iterable

ONLY_ON_DEBUG_KERNEL = "/proc/lockdep"


def run(*command: str) -> None:
    # Standard output carries the workload's result.
    subprocess.run(command, check=True, stdout=sys.stderr)


def output(command: str) -> str:
    """Run a command of plain words."""
    return subprocess.run(command.split(), check=True, stdout=subprocess.PIPE, text=True).stdout


def ip(commands: Iterable[str]) -> None:
    """Run ip commands. ip polls each link that it names: never use it in a trial."""
    script = "".join(f"{command}\n" for command in commands)
    subprocess.run(["ip", "-batch", "-"], input=script, text=True, check=True, stdout=sys.stderr)


def open_tap(name: str) -> int:
    """Attach to a tap, making it if need be. A write returns once the kernel has handled it."""
    tunsetiff, tap_without_packet_info = 0x400454CA, 0x1002
    descriptor = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(
        descriptor, tunsetiff, struct.pack("16sH22x", name.encode(), tap_without_packet_info)
    )
    return descriptor


def pin(cpu: int) -> None:
    os.sched_setaffinity(0, {cpu})


def detach() -> bool:
    """Fork, and return True in a child that outlives this call into the guest."""
    if os.fork():
        return False
    # The caller waits for the end of standard output.
    os.dup2(2, 1)
    return True
