"""Chooses between KVM and emulation. /dev/kvm can open and still hang every guest."""

import os
import subprocess
from typing import NamedTuple

from netproof.contract.driver import ACCELERATOR, chosen_accelerator

TRIAL_SECONDS = 8

# Emulating the vector units of `-cpu max` is slower than doing without them.
# A kernel that sees the hypervisor flag swaps the queued spinlock for an unfair one, which hides
# races. Unlike clearcpuid=, taking the flag from the CPU taints no kernel.
QEMU_OPTIONS = {
    "kvm": "-machine accel=kvm -cpu max,-hypervisor",
    "tcg": "-machine accel=tcg -cpu qemu64,-hypervisor",
}
INSTRUCTION_CLOCK_OPTIONS = f"{QEMU_OPTIONS['tcg']} -icount shift=0,sleep=off"


class Choice(NamedTuple):
    name: str
    reason: str


def spare_cores(host_cores: int) -> int:
    """Leave one to the other nodes. vmxnet3 has 2, 4 or 8 queues, and no number between."""
    return max(cores for cores in (2, 4, 8) if cores == 2 or cores < host_cores)


def trial_boot(qemu: str, image: str, accelerator: str, seconds: float = TRIAL_SECONDS) -> bool:
    """Boot with no disk: a kernel that works gets as far as missing its root."""
    command = [qemu, *QEMU_OPTIONS[accelerator].split(), "-smp", "2", "-m", "1024"]
    command += ["-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot"]
    command += ["-kernel", image, "-append", "console=ttyS0 quiet panic=-1"]
    try:
        trial = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds, check=False
        )
    except subprocess.TimeoutExpired:
        return False
    return b"Unable to mount root fs" in trial.stdout


def choose(qemu: str, image: str, device: str = "/dev/kvm", planned: str = "") -> Choice:
    if forced := chosen_accelerator() or planned:
        return Choice(forced, f"{ACCELERATOR} says so")
    if not os.access(device, os.R_OK | os.W_OK):
        return Choice("tcg", f"{device} is not available")
    if trial_boot(qemu, image, "kvm"):
        return Choice("kvm", "a trial boot worked")
    return Choice("tcg", f"a trial boot under KVM did not finish within {TRIAL_SECONDS} s")
