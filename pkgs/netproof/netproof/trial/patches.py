"""Finds the patches in files, folders, mailboxes and quilt series."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from netproof.errors import NetproofError
from netproof.program.processes import say
from netproof.trial import commits, diffs, files, mails, threads
from netproof.trial.diffs import Patch
from netproof.trial.git import Git
from netproof.trial.mails import Mail

SUFFIXES = (".patch", ".diff", ".mbox", ".mbx", ".eml")
_QUILT_LINE = re.compile(r"(.+?)(?:\s+-p ?(\d+))?")
_RANGE = re.compile(r".*[^./]\.\.(?!/).*|HEAD\b.*")


def find(git: Git, paths: list[Path]) -> list[Patch]:
    """Looks at all operands together, since a glob spreads a series over many."""
    operands = [_in_operand(git, path) for path in paths]
    for path, found in zip(paths, operands, strict=True):
        if not any(map(_belongs_to_series, found)):
            raise _no_patch(path)
    patches = _chosen(operands)
    if paths and not patches:
        raise _no_patch(paths[0])
    return patches


def _belongs_to_series(found: Patch | Mail) -> bool:
    if isinstance(found, Patch):
        return True
    return bool(found.diff) or found.subject.number == 0 or found.subject.is_reply


def _no_patch(path: Path) -> NetproofError:
    holds = f"no file named *{', *'.join(SUFFIXES)} with a" if path.is_dir() else "no"
    return NetproofError(f"{files.name_of(path)} is not a patch: it holds {holds} unified diff")


def _chosen(operands: list[list[Patch | Mail]]) -> list[Patch]:
    taken = threads.choose(
        [[each for each in found if isinstance(each, Mail)] for found in operands],
        has_plain_diffs=any(isinstance(each, Patch) for found in operands for each in found),
    )
    patches = []
    for found, chosen in zip(operands, taken, strict=True):
        # In a folder, mails change places with each other, and plain diffs keep theirs.
        in_order = (Patch(mail.name, mail.diff, message=mail.message) for mail in chosen)
        for each in found:
            if isinstance(each, Patch):
                patches.append(each)
            elif each in chosen:
                patches.append(next(in_order))
    return patches


def _in_operand(git: Git, path: Path) -> list[Patch | Mail]:
    if path == files.STANDARD_INPUT:
        return _in_file(git, path)
    if not path.exists() and _RANGE.fullmatch(str(path)):
        raise NetproofError(f"there is no file {path}; for commits, use --commits {path}")
    if (path / "series").is_file():
        path /= "series"
    if path.is_dir():
        return list(_in_folder(git, path))
    if path.name == "series":
        return list(_in_quilt_series(git, path))
    return _in_file(git, path)


def _in_folder(git: Git, folder: Path) -> Iterator[Patch | Mail]:
    for path in sorted(folder.iterdir()):
        if not path.name.lower().removesuffix(".gz").endswith(SUFFIXES):
            say(f"passing over {path}, which is not named as a patch is")
        elif found := _in_file(git, path):
            yield from found
        else:
            say(f"passing over {path}, which holds no unified diff")


def _in_quilt_series(git: Git, series: Path) -> Iterator[Patch]:
    lines = files.read(series).decode(errors="surrogateescape").splitlines()
    for number, line in enumerate(lines, 1):
        if not (entry := _QUILT_LINE.fullmatch(re.sub(r"(^|\s)#.*", "", line).strip())):
            continue
        name = Path(entry[1])
        if name.is_absolute() or ".." in name.parts:
            raise NetproofError(f"{series}:{number}: {name} is outside the folder of the series")
        if not (found := _chosen([_in_file(git, series.parent / name)])):
            raise NetproofError(f"{series}:{number}: {name} holds no unified diff")
        for patch in found:
            yield replace(patch, level=int(entry[2]) if entry[2] else None)


def _in_file(git: Git, path: Path) -> list[Patch | Mail]:
    name = files.name_of(Path(path.name))
    content = diffs.without_colour(files.read(path))
    if mails.is_mailbox(content):
        return list(mails.read(git, name, content))
    if commits.is_log(content):
        return list(commits.in_log(name, content))
    return [Patch(name, content)] if diffs.holds_diff(content) else []
