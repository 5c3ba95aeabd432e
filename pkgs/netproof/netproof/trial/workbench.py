"""Applies patches to copies of the few source files that they touch."""

import os
import re
import shutil
from pathlib import Path, PurePosixPath

from netproof.errors import NetproofError, UntestableError
from netproof.trial.diffs import Patch, lacks_context
from netproof.trial.git import Git, complaint

# `diff -u` can be run from anywhere.
LEVELS = range(10)
_GIT_PREFIX = re.compile(rb"^(?:\+\+\+ b/|diff --git a/)", re.MULTILINE)
_MOVED_FROM = re.compile(rb"^(?:rename|copy) from (.+)", re.MULTILINE)
_NOT_TEXT = re.compile(
    rb"^(?:(?:new file|new) mode 1[26]0000|GIT binary patch|Binary files .* differ)$", re.MULTILINE
)


class Workbench:
    def __init__(self, git: Git, source: Path) -> None:
        self._git = git
        self._source = source.resolve()
        self._copied: set[str] = set()

    def apply(self, patch: Patch) -> bytes:
        """Return the change as a plain diff, which applies to the source with -p1."""
        if found := _NOT_TEXT.search(patch.diff):
            raise NetproofError(
                f"{patch.name} changes more than text files: {found[0].decode(errors='replace')}"
            )
        # git would take the file for a binary one, and leave the change out of its diff.
        if b"\0" in patch.diff:
            raise NetproofError(f"{patch.name} is damaged: it holds a NUL byte")
        level, paths = self._paths_of(patch)
        # git would put such a hunk at the end of the file.
        if lacks_context(patch.diff):
            raise NetproofError(
                f"{patch.name} has a hunk without context, so its place is unsure;"
                " make the diff again without -U0"
            )
        for path in paths:
            self._copy(patch, path)
        self._git.mark()
        options = ["apply", f"-p{level}", "--whitespace=nowarn"]
        applied = self._git.run(*options, given=patch.diff)
        if applied.returncode == 0:
            if change := self._git.changes():
                return change
            raise NetproofError(f"{patch.name} changes nothing")
        if self._git.run(*options, "--reverse", "--check", given=patch.diff).returncode == 0:
            raise UntestableError(f"{patch.name} is already applied")
        spaced = patch.diff.replace("\N{NO-BREAK SPACE}".encode(), b" ")
        if self._git.run(*options, "--ignore-whitespace", "--check", given=spaced).returncode == 0:
            raise NetproofError(
                f"{patch.name} differs from the source in whitespace, as when a mail program or"
                f" a paste turns tabs into spaces:\n{_failures(patch, complaint(applied))}"
            )
        raise UntestableError(
            f"{patch.name} does not apply:\n{_failures(patch, complaint(applied))}"
        )

    def _paths_of(self, patch: Patch) -> tuple[int, list[str]]:
        """Unless the patch says, choose the level at which its paths fit the source best."""
        level = 1 if patch.level is None and _GIT_PREFIX.search(patch.diff) else patch.level
        levels = LEVELS if level is None else [level]
        moved = [os.fsdecode(path) for path in _MOVED_FROM.findall(patch.diff)]
        readings, errors = {}, []
        for level in levels:
            listed = self._git.run("apply", f"-p{level}", "--numstat", "-z", given=patch.diff)
            if listed.returncode != 0:
                errors.append(complaint(listed))
                continue
            rows = os.fsdecode(listed.stdout).split("\0")[:-1]
            readings[level] = [row.split("\t", 2)[2] for row in rows] + moved
            if all(map(self._exists, readings[level])):
                break
        if not readings:
            raise NetproofError(f"{patch.name} is damaged, perhaps by a mail program: {errors[0]}")
        return max(readings.items(), key=lambda reading: sum(map(self._fit, reading[1])))

    def _fit(self, path: str) -> int:
        """How many parts of the path lead to something, for a file that may be new."""
        parts = PurePosixPath(path).parts if self._is_inside(path) else ()
        return sum(
            any(root.joinpath(*parts[:count]).exists() for root in (self._source, self._git.folder))
            for count in range(1, len(parts) + 1)
        )

    def _is_inside(self, path: str) -> bool:
        parts = PurePosixPath(path).parts
        is_plain = not {"..", ".git", "/"} & set(parts)
        return is_plain and (self._source / path).resolve().is_relative_to(self._source)

    def _exists(self, path: str) -> bool:
        roots = (self._source, self._git.folder)
        return self._is_inside(path) and any((root / path).is_file() for root in roots)

    def _copy(self, patch: Patch, path: str) -> None:
        if not self._is_inside(path):
            raise NetproofError(f"{patch.name} reaches outside the kernel tree: {path}")
        if path.endswith(" "):
            raise NetproofError(
                f"{patch.name} has spaces at the ends of its lines, as a copy from a terminal has;"
                " save the patch to a file instead"
            )
        if not re.fullmatch(r"[\w.,+@=/-]+", path, re.ASCII):
            raise NetproofError(f"{patch.name} names a file that Kbuild cannot take: {path!r}")
        if path not in self._copied and (self._source / path).is_file():
            copy_file(self._source / path, self._git.folder / path)
        self._copied.add(path)


def copy_file(original: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(original, copy)
    copy.chmod(0o755 if original.stat().st_mode & 0o100 else 0o644)


def _failures(patch: Patch, errors: str) -> str:
    """git gives the line that a hunk starts at. People count hunks."""
    text = patch.diff.decode(errors="replace")
    lines = []
    for path, start in re.findall(r"^error: patch failed: (.*):(\d+)$", errors, re.MULTILINE):
        sections = re.split(r"^(?=--- .*\n\+\+\+ )", text, flags=re.MULTILINE)
        section = next((each for each in sections[1:] if path in each.partition("\n@@")[0]), "")
        for number, header in enumerate(re.findall(r"^@@ .*", section, re.MULTILINE), 1):
            if re.match(rf"@@ -{start}\b", header):
                lines.append(f"  {path}, hunk {number}: {header}")
    return "\n".join(lines) or errors
