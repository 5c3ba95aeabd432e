"""Namespaces. Python 3.11, which the operator's tool supports, has no os.setns()."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

ROOT_NAMESPACE = "/proc/1/ns/net"
OWN_NAMESPACE = "/proc/self/ns/net"
CLONE_NEWNS, CLONE_NEWNET = 0x20000, 0x40000000
_LIBC = ctypes.CDLL(None, use_errno=True)


def call_libc(function: str, *arguments: object) -> None:
    if getattr(_LIBC, function)(*arguments):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def enter(namespace: IO[str], kind: int) -> None:
    call_libc("setns", namespace.fileno(), kind)


@contextmanager
def network_namespace(path: str) -> Iterator[None]:
    """Enter a namespace. A socket opened inside stays there afterwards."""
    with open(OWN_NAMESPACE) as home, open(path) as other:
        enter(other, CLONE_NEWNET)
        try:
            yield
        finally:
            enter(home, CLONE_NEWNET)
