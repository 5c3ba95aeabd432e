"""Writes a kernel's source as a repository of one commit, so that `git diff` gives a patch."""

from pathlib import Path

from netproof.trial.git import Git
from netproof.trial.workbench import copy_file

# With these lines, git would not see a user's new files.
_DEBIAN_IGNORES_ALL = b"\n/*\n!/debian/\n"
_SETTINGS = ["user.name=netproof", "user.email=patches@netproof.invalid", "gc.auto=0"]


def write(git: Git, source: Path, series: list[Path], version: str) -> None:
    for folder, _, names in source.walk():
        copies = git.folder / folder.relative_to(source)
        copies.mkdir(exist_ok=True)
        for name in names:
            if (folder / name).is_symlink():
                (copies / name).symlink_to((folder / name).readlink())
            else:
                copy_file(folder / name, copies / name)
    if (ignored := git.folder / ".gitignore").exists():
        ignored.write_bytes(ignored.read_bytes().replace(_DEBIAN_IGNORES_ALL, b"\n"))
    for patch in series:
        git.require("apply", "--whitespace=nowarn", given=patch.read_bytes())
    git.mark()
    settings = [word for each in _SETTINGS for word in ("-c", each)]
    subject = f"Linux {version} + {len(series)} patches"
    git.require(*settings, "commit", "--quiet", f"--message={subject}")
