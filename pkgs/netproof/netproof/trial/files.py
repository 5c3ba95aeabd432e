"""Reads a user's text files, and never writes them."""

import codecs
import re
from pathlib import Path

from netproof.errors import NetproofError

MOST_MEBIBYTES = 16
_SETTING = re.compile(r'CONFIG_\w+=(?:[\w-]+|"[^"]*")')
# With any other spacing, Kconfig would pass over this as a comment.
_UNSET = re.compile(r"#\s*(CONFIG_\w+)\s+is\s+not\s+set")


def with_line_feeds(content: bytes) -> bytes:
    """No kernel source has a carriage return, and editors drop the last line feed."""
    content = content.replace(b"\r\n", b"\n")
    return content if content.endswith(b"\n") else content + b"\n"


def read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read((MOST_MEBIBYTES << 20) + 1)
        if len(content) > MOST_MEBIBYTES << 20:
            raise NetproofError(f"{path} is over {MOST_MEBIBYTES} MiB, the most that a file may be")
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            content = content.decode("utf-16", errors="replace").encode()
    except OSError as error:
        raise NetproofError(f"cannot read {path}: {error.strerror}") from error
    return with_line_feeds(content.removeprefix(codecs.BOM_UTF8))


def read_fragment(path: Path) -> bytes:
    settings = []
    for number, line in enumerate(read(path).decode(errors="replace").splitlines(), 1):
        if _SETTING.fullmatch(line := line.strip()):
            settings.append(f"{line}\n")
        elif unset := _UNSET.fullmatch(line):
            settings.append(f"# {unset[1]} is not set\n")
        elif line and not line.startswith("#"):
            raise NetproofError(f"{path}:{number}: expected CONFIG_NAME=value, found: {line[:80]}")
    if not settings:
        raise NetproofError(f"{path} sets no CONFIG_ symbol")
    return "".join(settings).encode()
