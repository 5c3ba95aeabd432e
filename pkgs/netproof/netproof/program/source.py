"""A kernel source tree that the user gives by path. pkgs/kernel/given-source.nix reads it."""

import re
from dataclasses import dataclass
from pathlib import Path

from netproof.errors import NetproofError

VARIABLE = "NETPROOF_SOURCE"
# Kbuild refuses a separate object folder if the source has any of these.
BUILD_TRACES = (".config", "include/config", "arch/x86/include/generated")


@dataclass(frozen=True)
class Tree:
    path: Path
    # Such as 6.18, and 6.18.35 or 6.18.0-rc3.
    version: str
    release: str


def inspect_tree(path: Path) -> Tree:
    tree = read_version(path)
    require_clean(path)
    return tree


def read_version(path: Path) -> Tree:
    if not path.is_dir():
        raise NetproofError(f"{path} is not a folder; give an unpacked kernel tree")
    try:
        makefile = (path / "Makefile").read_text(errors="replace")
    except OSError as error:
        raise NetproofError(f"cannot read {path / 'Makefile'}: {error.strerror}") from error

    numbers = []
    for name in ("VERSION", "PATCHLEVEL", "SUBLEVEL"):
        if not (found := re.search(rf"^{name} *= *([0-9]+)\s*$", makefile, re.MULTILINE)):
            raise NetproofError(f"{path} is not a kernel tree: its Makefile sets no {name}")
        numbers.append(found[1])
    # The release becomes part of store paths and of a make command.
    extra = re.search(r"^EXTRAVERSION *= *([A-Za-z0-9_.+-]*)", makefile, re.MULTILINE)
    release = ".".join(numbers) + (extra[1] if extra else "")
    return Tree(path.resolve(), ".".join(numbers[:2]), release)


def require_clean(path: Path) -> None:
    for trace in BUILD_TRACES:
        if (path / trace).exists():
            raise NetproofError(
                f"{path} has been built in: it has {trace}. Give a clean copy, "
                "such as `git worktree add` makes"
            )
