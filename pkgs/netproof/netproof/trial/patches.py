"""Finds the patches in files, folders, mailboxes and quilt series."""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from netproof.errors import NetproofError
from netproof.program.processes import say
from netproof.trial import files
from netproof.trial.git import Git

SUFFIXES = (".patch", ".diff", ".mbox", ".mbx", ".eml")
_DIFF = re.compile(rb"^(?:diff --git |--- .*\n\+\+\+ .*\n@@ -)", re.MULTILINE)
_MAIL = re.compile(rb"\s*(?:From .*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?Subject:", re.IGNORECASE)
_NUMBERED = re.compile(r"\[[^]]*?\b(\d+)/\d+[^]]*\]")
_QUILT_LINE = re.compile(r"(.+?)(?:\s+-p ?(\d+))?")


@dataclass(frozen=True)
class Patch:
    name: str
    diff: bytes
    # How many folders to strip from its paths, if a quilt series says.
    level: int | None = None
    # The n of [PATCH n/m].
    number: int | None = None


def find(git: Git, path: Path) -> list[Patch]:
    if (path / "series").is_file():
        path /= "series"
    if path.is_dir():
        listed = sorted(each for each in path.iterdir() if each.suffix in SUFFIXES)
        by_file = {each: _in_file(git, each) for each in listed}
        for each in (each for each, inside in by_file.items() if not inside):
            say(f"passing over {each}, which holds no unified diff")
        found = _in_order([patch for inside in by_file.values() for patch in inside])
    elif path.name == "series":
        found = list(_in_quilt_series(git, path))
    else:
        found = _in_file(git, path)
    if not found:
        holds = f"no file named *{', *'.join(SUFFIXES)} with a" if path.is_dir() else "no"
        raise NetproofError(f"{path} is not a patch: it holds {holds} unified diff")
    return found


def _in_quilt_series(git: Git, series: Path) -> Iterator[Patch]:
    lines = files.read(series).decode(errors="surrogateescape").splitlines()
    for number, line in enumerate(lines, 1):
        if not (entry := _QUILT_LINE.fullmatch(re.sub(r"(^|\s)#.*", "", line).strip())):
            continue
        name = Path(entry[1])
        if name.is_absolute() or ".." in name.parts:
            raise NetproofError(f"{series}:{number}: {name} is outside the folder of the series")
        if not (found := _in_file(git, series.parent / name)):
            raise NetproofError(f"{series}:{number}: {name} holds no unified diff")
        for patch in found:
            yield Patch(patch.name, patch.diff, int(entry[2]) if entry[2] else None)


def _in_file(git: Git, path: Path) -> list[Patch]:
    content = files.read(path)
    if _MAIL.match(content):
        return _in_mailbox(git, path, content.lstrip())
    return [Patch(path.name, content)] if _DIFF.search(content) else []


def _in_mailbox(git: Git, path: Path, content: bytes) -> list[Patch]:
    """Passes over a cover letter and replies."""
    mails = []
    with tempfile.TemporaryDirectory(prefix="netproof-") as split:
        git.require("mailsplit", "-b", f"-o{split}", given=content)
        for mail in sorted(Path(split).iterdir()):
            message, body = f"{split}/message", Path(split, "body")
            headers = git.require("mailinfo", "-k", message, str(body), given=mail.read_bytes())
            header = re.search("^Subject: (.*)", headers.decode(errors="replace"), re.MULTILINE)
            subject, diff = header[1] if header else "", files.with_line_feeds(body.read_bytes())
            if _DIFF.search(diff) and not subject.lower().startswith("re:"):
                mails.append((subject, diff))

    return _in_order(
        [
            Patch(
                path.name if len(mails) == 1 else f"{path.name}: {subject}",
                diff,
                None,
                _number(subject),
            )
            for subject, diff in mails
        ]
    )


def _number(subject: str) -> int | None:
    found = _NUMBERED.match(subject)
    return int(found[1]) if found else None


def _in_order(patches: list[Patch]) -> list[Patch]:
    """A saved thread is in the order of arrival."""
    by_number = {patch.number: patch for patch in patches if patch.number is not None}
    return [by_number[n] for n in sorted(by_number)] if len(by_number) == len(patches) else patches
