"""A user's kernel tree as one diff against our source, so that it builds incrementally."""

import filecmp
import os
import re
from pathlib import Path

from netproof.errors import NetproofError
from netproof.program.source import require_clean
from netproof.trial.git import Git, in_repository
from netproof.trial.scripts import SELFTESTS
from netproof.trial.workbench import copy_file

# No x86 build reads these. A bisection leaves our own results in the tree.
_IRRELEVANT = re.compile(
    r"(?!.*Kconfig)(?:Documentation/|arch/(?!x86/)[^/]+/|tools/testing/(?!selftests/)|debian/|results/)"
    r"|.*[^\w.,+@=/-]|(?:.*/)?\.git",
    re.ASCII,
)


def _walk(root: Path) -> set[str]:
    return {
        os.path.relpath(os.path.join(folder, name), root)
        for folder, _, names in os.walk(root)
        for name in names
    }


def _files_of(git: Git, tree: Path) -> set[str]:
    """In a checkout, git knows which files are build products."""
    if not (tree / ".git").exists():
        require_clean(tree)
        return _walk(tree)
    listed = git.require(
        *in_repository(tree),
        *("ls-files", "-z", "--cached", "--others", "--exclude-standard"),
    )
    return set(os.fsdecode(listed).split("\0")[:-1])


def _is_text(path: Path) -> bool:
    return not path.is_symlink() and path.is_file() and b"\0" not in path.read_bytes()


def difference(git: Git, source: Path, tree: Path, *, with_selftests: bool) -> bytes:
    """Leaves out links and binary files."""
    try:
        changed = [
            name
            for name in _files_of(git, tree) | _walk(source)
            if not _IRRELEVANT.match(name)
            and (with_selftests or not name.startswith(SELFTESTS))
            and not _is_same(source / name, tree / name)
        ]
        changed = [
            name
            for name in changed
            if all(_is_text(root / name) for root in (source, tree) if os.path.lexists(root / name))
        ]
        for name in changed:
            if (source / name).exists():
                copy_file(source / name, git.folder / name)
        git.mark()
        for name in changed:
            (git.folder / name).unlink(missing_ok=True)
            if (tree / name).exists():
                copy_file(tree / name, git.folder / name)
    except OSError as error:
        raise NetproofError(f"cannot read {error.filename}: {error.strerror}") from error
    return git.changes()


def _is_same(ours: Path, theirs: Path) -> bool:
    return ours.is_file() and theirs.is_file() and filecmp.cmp(ours, theirs, shallow=False)
