"""Small helpers for setting a guest up."""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

ROOT_NAMESPACE = "/proc/1/ns/net"
OWN_NAMESPACE = "/proc/self/ns/net"


def run(*command: str) -> None:
    # Standard output carries the workload's result.
    subprocess.run(command, check=True, stdout=sys.stderr)


def output(command: str) -> str:
    """Run a command of plain words."""
    return subprocess.run(command.split(), check=True, stdout=subprocess.PIPE, text=True).stdout


def ip(commands: Iterable[str]) -> None:
    """Run ip commands. ip polls each link that it names: never use it in a trial."""
    script = "".join(f"{command}\n" for command in commands)
    subprocess.run(["ip", "-batch", "-"], input=script, text=True, check=True, stdout=sys.stderr)


def read(path: str) -> str:
    with open(path) as file:
        return file.read().strip()


def write(path: str, text: str) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
    try:
        os.write(descriptor, text.encode())
    finally:
        os.close(descriptor)


@contextmanager
def network_namespace(path: str) -> Iterator[None]:
    """Enter a namespace. A socket opened inside stays there afterwards."""
    with open(OWN_NAMESPACE) as home, open(path) as other:
        os.setns(other, os.CLONE_NEWNET)
        try:
            yield
        finally:
            os.setns(home, os.CLONE_NEWNET)
