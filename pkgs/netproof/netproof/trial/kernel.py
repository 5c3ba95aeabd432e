"""The kernel that `netproof try` judges. pkgs/kernel/trial.nix reads its description."""

import shutil
import struct
import tempfile
from dataclasses import dataclass
from pathlib import Path

from netproof.errors import NetproofError
from netproof.linux import build_id
from netproof.program.manifest import Manifest
from netproof.program.nix import Nix
from netproof.program.processes import say
from netproof.program.source import read_version
from netproof.trial import commits, fragments, kconfig, patches, tree
from netproof.trial.diffs import Patch
from netproof.trial.git import Git
from netproof.trial.workbench import Workbench, copy_file

VARIABLE = "NETPROOF_TRIAL"
VARIANT = "trial"


@dataclass(frozen=True)
class Trial:
    # The variant that it is compared with: stock or patched.
    base: str
    patches: list[Path]
    fragments: list[Path]
    tree: Path | None
    image: Path | None
    # A range or one commit, and where to find it.
    commits: str | None
    repository: Path


def prepare(manifest: Manifest, trial: Trial) -> Nix:
    """Check the user's files, and return a Nix that knows the trial kernel. Compiles nothing."""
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

        def store(name: str, content: bytes) -> str:
            (scratch / name).write_bytes(content)
            return nix.store(scratch / name)

        changes = _changes(nix, git, trial, found)
        amendments = _amendments(nix, trial, configs, changes)
        has_new_makefile = (git.folder / "Makefile").exists()
        nix.give(
            VARIABLE,
            {
                "version": manifest["version"],
                "release": read_version(git.folder).release if has_new_makefile else None,
                "base": trial.base,
                "keeps_series": not (trial.tree or trial.image),
                "patches": [
                    {"name": patch.name, "path": store(f"trial-{number}.patch", patch.diff)}
                    for number, patch in enumerate(changes, 1)
                ],
                "fragments": [store("trial.config", amendment) for amendment in amendments],
                "image": kernel and nix.store(kernel),
                "has_modules": not kernel or any((kernel / "lib/modules").iterdir()),
            },
        )
    return nix


def _changes(nix: Nix, git: Git, trial: Trial, found: list[Patch]) -> list[Patch]:
    if trial.tree:
        say(f"comparing {trial.tree} with the source of the {trial.base} kernel")
        diff = tree.difference(git, nix.source(), trial.tree.resolve())
        return [Patch(f"the tree {trial.tree.resolve().name}", diff)] if diff else []
    if not found:
        return []
    workbench = Workbench(git, nix.source())
    for ours in nix.series() if trial.base == "patched" else []:
        workbench.apply(Patch(ours.name, ours.read_bytes(), 1))
    changes = [Patch(_as_utf8(patch.name), workbench.apply(patch)) for patch in found]
    say(f"applied to the {trial.base} kernel: {', '.join(patch.name for patch in changes)}")
    return changes


def _amendments(
    nix: Nix, trial: Trial, configs: list[fragments.Fragment], changes: list[Patch]
) -> list[bytes]:
    if not configs:
        return []
    ours = nix.series() if trial.base == "patched" and not trial.tree else []
    added = [path.read_bytes() for path in ours] + [patch.diff for patch in changes]
    symbols = kconfig.symbols_of(nix.source(), added)
    return [fragments.fitted(config, symbols) for config in configs]


def _as_utf8(name: str) -> str:
    """A file's name need not be UTF-8, which JSON must be."""
    return name.encode(errors="replace").decode()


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
