"""The kernel's small text files, in procfs, sysfs and tracefs."""

import os

TRACEFS = "/sys/kernel/tracing"


def read(path: str) -> str:
    with open(path) as file:
        return file.read().strip()


def write(path: str, text: str) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
    try:
        os.write(descriptor, text.encode())
    finally:
        os.close(descriptor)
