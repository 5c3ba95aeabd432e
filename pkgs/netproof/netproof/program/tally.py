"""Which derivations of a `check` or a `verify` have passed."""

import re
from collections.abc import Mapping
from pathlib import Path

from netproof.errors import NetproofError
from netproof.program import traces
from netproof.program.nix import Nix
from netproof.program.processes import say
from netproof.report import junit
from netproof.text import tail

OTHERS = "the flake's other outputs"
NOT_RUN = "It did not run: something that it needs failed to build."
# Enough for a kernel's trace and what led to it.
JUNIT_LINES = 500
CAUSE_LINES = 12
# A traceback names its exception last.
CAUSE_END_LINES = 4
# These only choose the lines to show: Nix keeps nothing of a failed build but its log.
_FAILURE = re.compile(r"^(?:netproof: [^:\n]*: )?FAILED |^error: ", re.MULTILINE)
_NEXT_MESSAGE = re.compile(r"\n(?:netproof: |FAILED |error: )")


def require_writable(junit_file: Path | None) -> None:
    try:
        if junit_file:
            junit_file.parent.mkdir(parents=True, exist_ok=True)
            junit_file.open("a").close()
    except OSError as error:
        raise NetproofError(f"cannot write {junit_file}: {error.strerror}") from error


def cause(log: str) -> str:
    """Return both ends of a log's first failure, or else the log's end. A trace stays whole."""
    failure = _FAILURE.search(log)
    if failure is None:
        return tail(log, CAUSE_LINES)
    lines = _NEXT_MESSAGE.split(log[failure.start() :], maxsplit=1)[0].rstrip().splitlines()
    if len(lines) > CAUSE_LINES and not traces.has_trace("\n".join(lines)):
        lines[CAUSE_LINES - CAUSE_END_LINES : -CAUSE_END_LINES] = ["..."]
    return "\n".join(lines)


def gather(
    nix: Nix, names: list[str], junit_file: Path | None, *, succeeded: bool
) -> dict[str, bool]:
    """Also repeats why each failed, since the logs of later builds have buried that."""
    passed = {name: succeeded or nix.has_passed(name) for name in names}
    if not succeeded and all(passed.values()):
        passed[OTHERS] = False

    def log_of(name: str) -> str:
        if name == OTHERS:
            return "Nix failed, though every check passed."
        return nix.decode(name, nix.log_of(name)) or NOT_RUN

    logs = {name: log_of(name) for name, has_passed in passed.items() if not has_passed}
    for name, log in logs.items():
        say(f"{name} failed:\n{cause(log)}")
    if junit_file:
        ends = {name: tail(log, JUNIT_LINES) for name, log in logs.items()}
        junit_file.write_text(junit.render("netproof", dict.fromkeys(passed) | ends))
    return passed


def total(passed: Mapping[str, bool]) -> str:
    passes = sum(passed.values())
    return f"{passes} passed, {len(passed) - passes} failed"
