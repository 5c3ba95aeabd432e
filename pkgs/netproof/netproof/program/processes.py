"""Runs other programs so that nothing they start outlives netproof."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO

from netproof.text import inert

GRACE_SECONDS = 10
_running: set[subprocess.Popen[str]] = set()


def say(message: str) -> None:
    print(f"netproof: {inert(message)}\n", end="", file=sys.stderr, flush=True)


def end_all() -> None:
    """Interrupt the programs that other threads are waiting for."""
    for process in _running.copy():
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGINT)


@contextmanager
def supervised(
    command: Sequence[str], environment: Mapping[str, str], *, merge_errors: bool
) -> Iterator[tuple[subprocess.Popen[str], IO[str]]]:
    """Yield a process and its output. Its whole process group ends with the block.

    It is asked first: a Nix that is killed outright leaves its builders running.
    """
    process = subprocess.Popen(
        command,
        env={**os.environ, **environment},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if merge_errors else None,
        text=True,
        errors="replace",
        process_group=0,
    )
    assert process.stdout
    _running.add(process)
    try:
        yield process, process.stdout
    finally:
        _running.discard(process)
        try:
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, signal.SIGINT)
                process.wait(GRACE_SECONDS)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            process.stdout.close()
