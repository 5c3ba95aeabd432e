"""One diffstat for a whole series, which needs no kernel tree."""

import tempfile
from collections import Counter
from pathlib import Path

from netproof.trial.git import Git


def diffstat(git_program: str, patches: list[Path]) -> str:
    """A line that one patch adds and a later one removes counts for both."""
    added, removed = Counter[str](), Counter[str]()
    with tempfile.TemporaryDirectory(prefix="netproof-") as scratch:
        git = Git(git_program, Path(scratch, "repository"))
        for row in git.require("apply", "--numstat", *map(str, patches)).decode().splitlines():
            additions, removals, file = row.split("\t")
            added[file] += int(additions)
            removed[file] += int(removals)
        # git would list a file once for each patch, so it gets one diff of the summed size.
        summed = "".join(_blank_diff(file, added[file], removed[file]) for file in sorted(added))
        table = git.require("apply", "--stat", given=summed.encode()).decode()
    return "".join(f"{line.rstrip()}\n" for line in table.splitlines())


def _blank_diff(file: str, added: int, removed: int) -> str:
    header = f"--- a/{file}\n+++ b/{file}\n@@ -1,{removed} +1,{added} @@\n"
    return header + "-\n" * removed + "+\n" * added
