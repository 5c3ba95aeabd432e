"""Turns commits into patches: a range of a repository, or what `git log -p` printed."""

import re
from itertools import pairwise
from pathlib import Path

from netproof.errors import NetproofError
from netproof.program.processes import say
from netproof.trial import diffs
from netproof.trial.diffs import Patch
from netproof.trial.git import Git, complaint, in_repository

MOST_COMMITS = 1000
# The second form is that of --oneline.
_LOG_ENTRY = re.compile(
    rb"^(?:commit ([0-9a-f]{7,64})(?: \(.*\))?$|([0-9a-f]{7,64}) \S)", re.MULTILINE
)
_AS_MAIL = "--format=Subject: [PATCH] %s%n%n%b"
_BLOBS = re.compile(rb"^index ([0-9a-f]+)\.\.([0-9a-f]+)", re.MULTILINE)


def in_range(git: Git, repository: Path, revisions: str) -> list[Patch]:
    """Uses plumbing, which the repository's settings for diffs do not reach."""
    there = in_repository(repository)
    listed = git.run(
        *(*there, "rev-list", f"--max-count={MOST_COMMITS + 1}", "--topo-order"),
        *("--no-commit-header", "--format=%H%x00%P%x00%s", "--no-walk"),
        *("--end-of-options", revisions, "--"),
    )
    if listed.returncode != 0:
        raise NetproofError(
            f"cannot list {revisions} in {repository.resolve()}: {complaint(listed)}"
        )
    rows = [row.decode(errors="replace").split("\0") for row in listed.stdout.split(b"\n")[-2::-1]]
    if len(rows) > MOST_COMMITS:
        raise NetproofError(f"{revisions} holds over {MOST_COMMITS} commits; use --tree for those")
    for commit, parents, _ in rows:
        if " " in parents:
            raise NetproofError(f"{revisions} holds the merge {commit[:12]}; rebase, or use --tree")
    if any(parent != commit for (commit, _, _), (_, parent, _) in pairwise(rows)):
        raise NetproofError(f"{revisions} is not one line of commits; write it as BASE..TIP")

    patches = []
    for commit, _, title in rows:
        name = f"{commit[:12]} {title}"
        if diff := git.require(*there, "diff-tree", "-p", "-M", "--root", "--no-commit-id", commit):
            message = git.require(*there, "rev-list", "-1", "--no-commit-header", _AS_MAIL, commit)
            patches.append(Patch(name, diff, 1, message))
        else:
            say(f"passing over {name}, which changes nothing")
    if not patches:
        raise NetproofError(f"{revisions} holds no commit with a change; a range is BASE..TIP")
    return patches


def is_log(content: bytes) -> bool:
    return bool(_LOG_ENTRY.match(content.lstrip()))


def in_log(name: str, content: bytes) -> list[Patch]:
    """Return the commits oldest first, whichever way they are listed."""
    content = content.lstrip()
    starts = list(_LOG_ENTRY.finditer(content))
    ends = [start.start() for start in starts[1:]] + [len(content)]
    patches = []
    for start, end in zip(starts, ends, strict=True):
        commit = f"{name}: {(start[1] or start[2])[:12].decode()}"
        if diffs.holds_diff(entry := content[start.start() : end]):
            patches.append(Patch(name if len(starts) == 1 else commit, entry))
        else:
            say(f"passing over {commit}, which holds no unified diff")
    if len(patches) > 1 and _links(patches) <= _links(patches[::-1]):
        say(f"taking the commits of {name} from the last to the first, as git lists newest first")
        patches.reverse()
    return patches


def _links(patches: list[Patch]) -> int:
    """How often, in this order, a file starts as an earlier patch left it."""
    made, count = set(), 0
    for patch in patches:
        for before, after in _BLOBS.findall(patch.diff):
            count += before in made
            if after.strip(b"0"):
                made.add(after)
    return count
