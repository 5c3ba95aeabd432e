"""`netproof shell`: boot a scenario's topology and hand it over."""

import os
import select
import shutil
import socket
import sys
import tempfile
import termios
import tty
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from netproof.cli import flags
from netproof.contract.driver import FAREWELL
from netproof.contract.outcome import read_outcome
from netproof.contract.request import Request
from netproof.program import drivers
from netproof.program.manifest import require_known
from netproof.program.nix import Nix
from netproof.program.processes import say

PURPOSE = "boot a scenario's topology and open a shell on a node"


def add_flags(command: ArgumentParser) -> None:
    add = command.add_argument
    add("scenario", metavar="SCENARIO", help="whose topology to boot")
    add("--node", metavar="NAME", help="where the first shell opens (default: dut)")
    add("--kernel", default="patched", help="stock, patched (the default) or debug")
    add("--gdb", action="store_true", help="give each node a gdb stub")
    flags.add_source(command)


def run(options: Namespace) -> int:
    manifest = flags.manifest_of(options)
    scenario, variant, gdb = options.scenario, options.kernel, options.gdb
    require_known("scenario", [scenario], manifest["scenarios"])
    require_known("kernel", [variant], ["stock", "patched", "debug"])
    nodes = manifest["nodes"][scenario]
    node = options.node or ("dut" if "dut" in nodes else nodes[0])
    require_known("node", [node], nodes)

    nix = Nix(manifest)
    driver = nix.driver(scenario, variant)
    with (
        tempfile.TemporaryDirectory(prefix="netproof-") as folder,
        drivers.started(driver, "shell", Request(gdb=gdb), Path(folder), {}) as progress,
    ):
        for line in progress:
            drivers.show(line)
            if (outcome := read_outcome(Path(folder))) and outcome["ending"] == "serving":
                break
        for name in nodes if gdb else []:
            symbols = nix.symbols(variant)
            say(f"to debug {name}: gdb {symbols} -ex 'target remote {folder}/{name}.gdb'")
        while node:
            say(f"a shell on {node}; exit leaves it")
            if not _attach(f"{folder}/{node}.shell"):
                say(f"{node} has stopped")
                return 1
            node = _ask(nodes)
    return 0


def _ask(nodes: list[str]) -> str | None:
    while sys.stdin.isatty():
        try:
            answer = input(f"Next node ({', '.join(nodes)}), or Enter to power off: ").strip()
        except EOFError:
            break
        if answer in ("", *nodes):
            return answer
    return None


@contextmanager
def _raw_terminal() -> Iterator[None]:
    if not sys.stdin.isatty():
        yield
        return
    settings = tty.setraw(sys.stdin)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, settings)


def _attach(path: str) -> bool:
    """Return whether the shell ended, rather than its node."""
    columns, rows = shutil.get_terminal_size()
    farewell, recent = FAREWELL.encode(), b""
    with socket.socket(socket.AF_UNIX) as port, _raw_terminal():
        port.connect(path)
        port.sendall(f"{rows} {columns} {os.environ.get('TERM', 'dumb')}\n".encode())
        # Input waits for the prompt: a terminal drops what it gets while it is being set up.
        sources, is_ready = [port.fileno()], False
        while not recent.endswith(farewell):
            for source in select.select(sources, [], [])[0]:
                data = os.read(source, 4096)
                if source != port.fileno():
                    port.sendall(data or b"\nexit\n")
                    sources = sources if data else [port.fileno()]
                    continue
                if not data:
                    return False
                sys.stdout.buffer.write(data.replace(farewell, b""))
                sys.stdout.flush()
                recent = (recent + data)[-len(farewell) :]
                if not is_ready and recent.endswith(b"# "):
                    sources, is_ready = [port.fileno(), sys.stdin.fileno()], True
    return True
