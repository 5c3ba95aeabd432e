"""A patch, and what its text tells without a source tree."""

import re
from dataclasses import dataclass

_DIFF = re.compile(rb"^(?:diff --git |--- .*\n\+\+\+ .*\n@@ -)", re.MULTILINE)
_COLOUR = re.compile(rb"\x1b\[[\d;]*[mK]")
_COLOURED_HEADER = re.compile(rb"^(?:\x1b\[[\d;]*m)+(?:diff |--- |@@ )", re.MULTILINE)
_HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+.*\n((?:-.*\n)*)", re.MULTILINE)


@dataclass(frozen=True)
class Patch:
    name: str
    diff: bytes
    # How many folders to strip from its paths, if that is known.
    level: int | None = None
    # Its subject and what follows it, as in a mail, if it has those.
    message: bytes = b""


def holds_diff(text: bytes) -> bool:
    return bool(_DIFF.search(text))


def without_colour(text: bytes) -> bytes:
    """An escape sequence in a diff that is not coloured is part of the change."""
    return _COLOUR.sub(b"", text) if _COLOURED_HEADER.search(text) else text


def changed_files(diff: bytes) -> set[bytes]:
    return set(re.findall(rb"^\+\+\+ (?!/dev/null)(\S+)", diff, re.MULTILINE))


def lacks_context(diff: bytes) -> bool:
    """A hunk that starts at the top may be the whole file, which has no context to give."""
    for start, count, removed in _HUNK.findall(diff):
        old_lines = int(count or 1)
        lines_above = int(start) - 1 if old_lines else int(start)
        if lines_above > 0 and removed.count(b"\n") >= old_lines:
            return True
    return False
