"""Starts a scenario's test driver outside Nix, so that nothing comes from a cache."""

import json
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from netproof.contract import request
from netproof.contract.request import Request
from netproof.errors import NetproofError
from netproof.harness import console
from netproof.harness.run import LOG_PREFIX, MODE
from netproof.program.processes import supervised
from netproof.results import RUN_FILE
from netproof.text import inert


class RunError(NetproofError):
    def __init__(self, run_dir: Path) -> None:
        log_file = run_dir / "driver.log"
        log = log_file.read_text()
        # The harness's own error, if there is one, has all that matters.
        reason = console.tail(log[log.find("\nerror: ") + 1 :], console.TRACE_LINES + 20)
        super().__init__(f"the run failed; {log_file} ends with:\n{reason}")
        self.has_booted = (run_dir / RUN_FILE).exists()
        # A panic during a boot is how a kernel fails to boot. Any other report is a fault.
        self.reported_a_fault = bool(re.search(r"[Ee]rror: (?!panic)[\w ]+ on the console of", log))
        self.only_assertions_failed = bool(re.search(r"[Ee]rror: failed: \w", log))


@contextmanager
def started(
    driver: Path, mode: str, wish: Request, run_dir: Path, environment: Mapping[str, str]
) -> Iterator[Iterator[str]]:
    """Yield the driver's progress. Reading it to the end raises RunError if the run failed."""
    run_dir.mkdir(parents=True, exist_ok=True)
    command = [str(driver), "-o", str(run_dir.resolve())]
    # The driver's sockets have fixed names, so each run gets its own folder for them.
    with (
        tempfile.TemporaryDirectory(prefix="netproof-") as state,
        (run_dir / "driver.log").open("w", buffering=1) as log,
        supervised(
            command,
            {
                MODE: mode,
                request.VARIABLE: json.dumps(wish),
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
                raise RunError(run_dir)

        yield progress()


def show(line: str) -> None:
    print(line, end="", file=sys.stderr, flush=True)
