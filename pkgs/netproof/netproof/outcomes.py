"""Which derivations of a `check` or a `verify` have passed."""

from collections.abc import Mapping
from pathlib import Path

from netproof import junit
from netproof.errors import NetproofError
from netproof.harness import console
from netproof.nix import Nix

OTHERS = "the flake's other outputs"
NOT_RUN = "It did not run: something that it needs failed to build."


def require_writable(junit_file: Path | None) -> None:
    try:
        if junit_file:
            junit_file.parent.mkdir(parents=True, exist_ok=True)
            junit_file.open("a").close()
    except OSError as error:
        raise NetproofError(f"cannot write {junit_file}: {error.strerror}") from error


def gather(
    nix: Nix, names: list[str], junit_file: Path | None, *, succeeded: bool
) -> dict[str, bool]:
    passed = {name: succeeded or nix.has_passed(name) for name in names}
    if not succeeded and all(passed.values()):
        passed[OTHERS] = False

    def log_of(name: str) -> str:
        if name == OTHERS:
            return "Nix failed, though every check passed."
        return console.tail(nix.log_of(name), 2 * console.TRACE_LINES) or NOT_RUN

    if junit_file:
        logs = {name: None if has_passed else log_of(name) for name, has_passed in passed.items()}
        junit_file.write_text(junit.render("netproof", logs))
    return passed


def total(passed: Mapping[str, bool]) -> str:
    passes = sum(passed.values())
    return f"{passes} passed, {len(passed) - passes} failed"
