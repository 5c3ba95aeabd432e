"""Reads a user's text files, and never writes them."""

import codecs
import gzip
import io
import sys
import zlib
from pathlib import Path

from netproof.errors import NetproofError

MOST_MEBIBYTES = 16
STANDARD_INPUT = Path("-")
_MOST_BYTES = MOST_MEBIBYTES << 20
_GZIP_MAGIC = b"\x1f\x8b"


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def with_line_feeds(content: bytes) -> bytes:
    """No kernel source has a carriage return, and editors drop the last line feed."""
    content = content.replace(b"\r\n", b"\n")
    return content if content.endswith(b"\n") else content + b"\n"


def as_utf8(name: str) -> str:
    """A file's name need not be UTF-8, which JSON must be."""
    return name.encode(errors="replace").decode()


def read(path: Path, keep: bytes | None = None) -> bytes:
    """A file that starts with `keep` is not text, and stays as it is."""
    name = name_of(path)
    try:
        content = _first_bytes(path)
        if content.startswith(_GZIP_MAGIC) and len(content) <= _MOST_BYTES:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(_MOST_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise NetproofError(f"{name} is a damaged gzip file: {error}") from error
    except OSError as error:
        raise NetproofError(f"cannot read {name}: {error.strerror}") from error
    if len(content) > _MOST_BYTES:
        raise NetproofError(f"{name} is over {MOST_MEBIBYTES} MiB, the most that a file may be")
    if keep and content.startswith(keep):
        return content
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16", errors="replace").encode()
    return with_line_feeds(content.removeprefix(codecs.BOM_UTF8))


def _first_bytes(path: Path) -> bytes:
    """One more than a file may have."""
    if path != STANDARD_INPUT:
        with path.open("rb") as file:
            return file.read(_MOST_BYTES + 1)
    if sys.stdin is None or sys.stdin.isatty():
        raise NetproofError("- stands for standard input, but nothing is piped into it")
    return sys.stdin.buffer.read(_MOST_BYTES + 1)
