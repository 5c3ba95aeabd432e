"""Starts a scenario's test driver outside Nix, so that nothing comes from a cache."""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from netproof.contract import request
from netproof.contract.driver import LOG_PREFIX, MODE, SHARE, Mode
from netproof.contract.outcome import Outcome, read_outcome
from netproof.contract.request import Request
from netproof.errors import NetproofError
from netproof.program.processes import supervised
from netproof.text import inert, tail

LOG_FILE = "driver.log"
TRACE_FILE = "trace.txt"


@dataclass(frozen=True)
class Driver:
    path: Path
    # Adds files and lines to any trace of its kernel in a text.
    decode: Callable[[str], str]
    share: Path | None = None


class RunError(NetproofError):
    def __init__(self, driver: Driver, run_dir: Path) -> None:
        log_file, outcome = run_dir / LOG_FILE, read_outcome(run_dir)
        if not outcome or not outcome["message"]:
            # That says nothing about the kernel.
            message = f"the driver itself failed:\n{tail(log_file.read_text(), 60)}"
            outcome = Outcome(ending="no boot", step=None, message=message)
        elif (decoded := driver.decode(outcome["message"])) != outcome["message"]:
            outcome["message"] = decoded
            (run_dir / TRACE_FILE).write_text(f"{decoded}\n")
        super().__init__(f"{outcome['message']}\nThe whole log is {log_file}")
        self.outcome = outcome

    @property
    def ran_every_step(self) -> bool:
        return self.outcome["ending"] in ("assertion", "symptom")


@contextmanager
def started(
    driver: Driver, mode: Mode, wish: Request, run_dir: Path, environment: Mapping[str, str]
) -> Iterator[Iterator[str]]:
    """Yield the driver's progress. Reading it to the end raises RunError if the run failed."""
    run_dir.mkdir(parents=True, exist_ok=True)
    command = [str(driver.path), "-o", str(run_dir.resolve())]
    # The driver's sockets have fixed names, so each run gets its own folder for them.
    with (
        tempfile.TemporaryDirectory(prefix="netproof-") as state,
        (run_dir / LOG_FILE).open("w", buffering=1) as log,
        supervised(
            command,
            {
                MODE: mode,
                request.VARIABLE: json.dumps(wish),
                SHARE: str(driver.share.resolve()) if driver.share else "",
                "XDG_RUNTIME_DIR": state,
                **environment,
            },
            merge_errors=True,
        ) as (process, output),
    ):

        def progress() -> Iterator[str]:
            for line in output:
                log.write(line)
                if line.startswith(LOG_PREFIX):
                    yield inert(line)
            if process.wait() != 0:
                raise RunError(driver, run_dir)

        yield progress()


def show(line: str) -> None:
    print(line, end="", file=sys.stderr, flush=True)
