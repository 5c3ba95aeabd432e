"""What Nix tells the harness about one run. nixos-tests/default.nix writes it."""

from typing import TypedDict


class Nic(TypedDict):
    name: str
    mac: str
    netdev: str


class Patch(TypedDict):
    name: str
    proofs: list[str]
    # The guards that must fail, if the patch is a control.
    breaks: list[str]


class Kernel(TypedDict):
    variant: str
    image: str
    vmlinux: str
    patches: list[Patch]
    # Those that this version of Linux has an equal of.
    upstream: list[Patch]


class Plan(TypedDict):
    scenario: str
    folder: str
    kernel: Kernel
    nics: dict[str, list[Nic]]
    qemu: str
    # A shell command that returns once the guest's own start-up is out of the way.
    settle: str
    boot_seconds: int
    step_seconds: int
