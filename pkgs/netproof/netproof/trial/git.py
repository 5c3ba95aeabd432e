"""Runs the platform's git in a scratch repository, clear of the user's settings."""

import os
import subprocess
from pathlib import Path

from netproof.errors import NetproofError

_PLAIN_DIFF = ["--no-renames", "--no-color", "--no-ext-diff", "--full-index"]


class Git:
    def __init__(self, program: str, folder: Path) -> None:
        self.folder = folder
        self._program = program
        folder.mkdir()
        self.require("init", "--quiet", "--template=")

    def beside(self, name: str) -> "Git":
        """Make another scratch repository."""
        return Git(self._program, self.folder.with_name(name))

    def run(self, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        # `git bisect run` and hooks export GIT_DIR, which would lead to the user's repository.
        environment = {
            "PATH": os.environ.get("PATH", ""),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "LC_ALL": "C",
        }
        return subprocess.run(
            [self._program, *arguments],
            cwd=self.folder,
            env=environment,
            input=given,
            capture_output=True,
            check=False,
        )

    def require(self, *arguments: str, given: bytes = b"") -> bytes:
        finished = self.run(*arguments, given=given)
        if finished.returncode != 0:
            raise NetproofError(f"git {arguments[0]} failed: {complaint(finished)}")
        return finished.stdout

    def mark(self) -> None:
        """Make the files as they are now the start of the next diff."""
        self.require("add", "--all", "--force")

    def changes(self) -> bytes:
        self.require("add", "--ignore-removal", "--force", "--intent-to-add", ".")
        diff = self.require("diff", *_PLAIN_DIFF)
        # An empty file or a new mode has no line by which a kernel build would know its path.
        unnamed = b"".join(
            b"--- a/%s\n" % path
            for path in self.require("diff", "--no-renames", "--name-only").splitlines()
            if b"\n--- a/%s\n" % path not in diff and b"\n+++ b/%s\n" % path not in diff
        )
        return diff + (b"-- \n" + unnamed if unnamed else b"")


def in_repository(path: Path) -> list[str]:
    """The options by which git reads a user's repository, whoever owns it."""
    return ["-C", str(path.resolve()), "-c", "safe.directory=*", "-c", "core.fsmonitor="]


def complaint(finished: subprocess.CompletedProcess[bytes]) -> str:
    return finished.stderr.decode(errors="replace").strip()
