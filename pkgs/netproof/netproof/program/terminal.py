"""Joins the user's terminal to a shell on a node. netproof.harness.handover serves it."""

import os
import select
import shutil
import socket
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager

from netproof.contract.driver import FAREWELL


@contextmanager
def _raw_terminal() -> Iterator[None]:
    settings = tty.setraw(sys.stdin)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, settings)


def attach(path: str) -> bool:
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
                    if not data:
                        return True
                    port.sendall(data)
                    continue
                if not data:
                    return False
                sys.stdout.buffer.write(data.replace(farewell, b""))
                sys.stdout.flush()
                recent = (recent + data)[-len(farewell) :]
                if not is_ready and recent.endswith(b"# "):
                    sources, is_ready = [port.fileno(), sys.stdin.fileno()], True
    return True
