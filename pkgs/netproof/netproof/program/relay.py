"""Copies a file that a guest is writing to one of our own streams."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

POLL_SECONDS = 0.05


@contextmanager
def relayed(file: Path, stream: BinaryIO) -> Iterator[None]:
    finished = threading.Event()

    def copy() -> None:
        # Whoever reads the stream may leave early, as `head` does.
        with file.open("rb") as source, suppress(BrokenPipeError):
            is_last = False
            while not is_last:
                is_last = finished.wait(POLL_SECONDS)
                stream.write(source.read())
                stream.flush()

    file.touch()
    copier = threading.Thread(target=copy)
    copier.start()
    try:
        yield
    finally:
        finished.set()
        copier.join()
