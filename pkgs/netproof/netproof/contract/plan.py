"""What Nix tells the harness about one run. nixos-tests/lib/run.nix writes it."""

from typing import NotRequired, TypedDict


class Nic(TypedDict):
    name: str
    mac: str
    netdev: str
    segment: int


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
    has_modules: NotRequired[bool]


class Plan(TypedDict):
    scenario: str
    folder: str
    # The folder has only a topology, for a user's script or shell.
    is_bare: bool
    # The folder of netproof.harness.stage's scripts.
    stage: str
    # How many times as long the kernel may take over anything.
    slowdown: int
    kernel: Kernel
    nics: dict[str, list[Nic]]
    qemu: str
    # NETPROOF_ACCELERATOR as Nix saw it.
    accelerator: NotRequired[str]
    # A shell command that returns once the guest's own start-up is out of the way.
    settle: str
    boot_seconds: int
    step_seconds: int
    # Of all the guests together, and the files of netproof.harness.sharing.
    memory_mib: int
    locks: list[str]
    # The config symbols that the kernel must have, and the modules to load at once.
    needs: NotRequired[str]
    modules: NotRequired[list[str]]
    finds_leaks: NotRequired[bool]
    # Paths in the guests, and the store paths that they lead to.
    links: NotRequired[dict[str, str]]
    # See netproof.contract.request.
    request: NotRequired[dict[str, object]]
