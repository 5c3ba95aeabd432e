"""Network namespaces."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

ROOT_NAMESPACE = "/proc/1/ns/net"
OWN_NAMESPACE = "/proc/self/ns/net"


@contextmanager
def network_namespace(path: str) -> Iterator[None]:
    """Enter a namespace. A socket opened inside stays there afterwards."""
    with open(OWN_NAMESPACE) as home, open(path) as other:
        os.setns(other, os.CLONE_NEWNET)
        try:
            yield
        finally:
            os.setns(home, os.CLONE_NEWNET)
