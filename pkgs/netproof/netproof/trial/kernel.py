"""The kernels without and with a user's change. pkgs/kernel/trial.nix reads their description."""

import shutil
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from netproof.errors import NetproofError, UntestableError
from netproof.linux import build_id
from netproof.program.manifest import Manifest
from netproof.program.nix import Nix
from netproof.program.processes import say
from netproof.program.source import read_version
from netproof.trial import commits, files, fragments, kconfig, patches, tree
from netproof.trial.diffs import Patch
from netproof.trial.git import Git
from netproof.trial.workbench import Workbench, copy_file

VARIABLE = "NETPROOF_TRIAL"
WITHOUT_CHANGE, WITH_CHANGE = "without", "trial"


@dataclass(frozen=True)
class Trial:
    # The variant that it is compared with: stock or patched.
    base: str
    is_wide: bool
    is_debug: bool
    patches: list[Path]
    fragments: list[Path]
    tree: Path | None
    image: Path | None
    # A range or one commit, and where to find it.
    commits: str | None
    repository: Path
    # The fragments amend both kernels, and so are no part of what is judged.
    shares_config: bool = False
    has_selftests: bool = False

    @property
    def changes_source(self) -> bool:
        return bool(self.patches or self.commits or self.tree)

    @property
    def changes_anything(self) -> bool:
        return self.changes_source or bool(self.fragments or self.image)

    @property
    def kernel(self) -> str:
        return WITH_CHANGE if self.changes_anything else WITHOUT_CHANGE


@dataclass(frozen=True)
class Prepared:
    # It knows the trial's kernels.
    nix: Nix
    trial: Trial
    changes: list[Patch]
    # The files that the patches touch, as they leave them.
    _touched: Path
    _image: Path | None

    def build(self, kernel: str) -> Path:
        """Return the kernel's folder. That of a user's image is ready."""
        return self._image if self._image and kernel == WITH_CHANGE else self.nix.kernel(kernel)

    @property
    def trees(self) -> list[Path]:
        """The patched source. A file of the first hides that of the second."""
        return [self._touched, self.nix.source()]

    @property
    def kernel_after_each(self) -> list[str]:
        return [*(f"{WITH_CHANGE}-{count}" for count in range(1, len(self.changes))), WITH_CHANGE]


@contextmanager
def prepared(manifest: Manifest, trial: Trial) -> Iterator[Prepared]:
    """Check the user's files, and describe the kernels to Nix. Compiles nothing."""
    with tempfile.TemporaryDirectory(prefix="netproof-") as folder:
        scratch = Path(folder)
        git = Git(manifest["git"], scratch / "work")
        found = (
            commits.in_range(git, trial.repository, trial.commits)
            if trial.commits
            else patches.find(git, trial.patches)
        )
        configs = [fragments.read(path) for path in trial.fragments]
        kernel = _gather_kernel(manifest, trial.image, scratch / "kernel") if trial.image else None

        nix = Nix(manifest)
        changes = _changes(nix, git, trial, found)
        amendments, earlier = _amendments(nix, trial, configs, changes)
        image = nix.store(kernel) if kernel else None
        has_new_makefile = (git.folder / "Makefile").exists()
        nix.give(
            VARIABLE,
            {
                "version": manifest["version"],
                "release": read_version(git.folder).release if has_new_makefile else None,
                "base": trial.base,
                "wide": trial.is_wide,
                "debug": trial.is_debug,
                "keeps_series": not (trial.tree or trial.image),
                "patches": [
                    {"name": each.name, "path": nix.store_bytes(f"trial-{number}.patch", each.diff)}
                    for number, each in enumerate(changes, 1)
                ],
                "fragments": [nix.store_bytes("trial.config", each) for each in amendments],
                "earlier_fragments": [
                    [nix.store_bytes("trial.config", each) for each in step] for step in earlier
                ],
                "image": image,
                "has_modules": not kernel or any((kernel / "lib/modules").iterdir()),
            },
        )
        yield Prepared(nix, trial, changes, git.folder, Path(image) if image else None)


def _changes(nix: Nix, git: Git, trial: Trial, found: list[Patch]) -> list[Patch]:
    if trial.tree:
        say(f"comparing {trial.tree} with the source of the {trial.base} kernel")
        path = trial.tree.resolve()
        diff = tree.difference(git, nix.source(), path, with_selftests=trial.has_selftests)
        return [Patch(files.as_utf8(f"the tree {path.name}"), diff)] if diff else []
    if not found:
        return []
    try:
        changes = _applied(nix, git, trial.base, found)
    except UntestableError as error:
        other = "stock" if trial.base == "patched" else "patched"
        try:
            _applied(nix, git.beside(other), other, found)
        except NetproofError:
            raise error from None
        raise UntestableError(
            f"{error}\nThat is on the {trial.base} kernel. Your change fits the {other} one,"
            f" which {'lacks' if other == 'stock' else 'has'} netproof's patches;"
            f" with try, give --on {other}"
        ) from error
    say(f"applied to the {trial.base} kernel: {', '.join(patch.name for patch in changes)}")
    return changes


def _applied(nix: Nix, git: Git, base: str, found: list[Patch]) -> list[Patch]:
    workbench = Workbench(git, nix.source())
    for ours in nix.series() if base == "patched" else []:
        workbench.apply(Patch(ours.name, ours.read_bytes(), 1))
    return [
        replace(patch, name=files.as_utf8(patch.name), diff=workbench.apply(patch), level=1)
        for patch in found
    ]


def _amendments(
    nix: Nix, trial: Trial, configs: list[fragments.Fragment], changes: list[Patch]
) -> tuple[list[bytes], list[list[bytes]]]:
    """Return those for the kernel with the change, and for the kernel before each patch."""
    if not configs:
        return [], []
    ours = [path.read_bytes() for path in nix.series()] if trial.base == "patched" else []
    added = ([] if trial.tree else ours) + [patch.diff for patch in changes]
    symbols = kconfig.symbols_of(nix.source(), added)
    fitted = [fragments.fitted(config, symbols) for config in configs]
    if not trial.shares_config:
        return fitted, []
    symbols = kconfig.symbols_of(nix.source(), ours)
    earlier = []
    for patch in changes or [Patch("", b"")]:
        earlier.append([part for each in fitted if (part := fragments.known_part(each, symbols))])
        symbols.known.update(kconfig.defined_by(patch.diff))
    return fitted, earlier


def _gather_kernel(manifest: Manifest, image: Path, kernel: Path) -> Path:
    """Lay the image out as `netproof build` does, with the vmlinux and modules beside it."""
    if manifest["platform"] != "portable":
        raise NetproofError("a NixOS guest cannot boot a bare image; use portable/run, or --tree")
    image = image / "bzImage" if image.is_dir() else image
    try:
        build_id.from_image(image.read_bytes())
        (kernel / "lib/modules").mkdir(parents=True)
        shutil.copyfile(image, kernel / "bzImage")
        # In an object tree, the image is in arch/x86/boot.
        for folder in image.resolve().parents[:4]:
            if (folder / "vmlinux").is_file():
                shutil.copyfile(folder / "vmlinux", kernel / "vmlinux")
                break
        for module in (image.parent / "lib/modules").rglob("*"):
            if module.is_file():
                copy_file(module, kernel / module.relative_to(image.parent))
    except struct.error as error:
        raise NetproofError(f"{image} is cut short") from error
    except OSError as error:
        raise NetproofError(f"cannot read {error.filename}: {error.strerror}") from error
    return kernel
