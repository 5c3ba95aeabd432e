"""Hosts that keep talking, from the other CPU."""

import itertools
import select
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import Connection

from netproof.guest.bystander import beside
from netproof.guest.system import pin

from .taps import Tap

_BATCH = 32


@contextmanager
def talking(ports: Sequence[Tap], frames: Sequence[bytes]) -> Iterator[list[int]]:
    """Send the frames on each port in turn, over and over. The list then holds their number."""

    def talk(parent: Connection) -> int:
        pin(1)
        sent = 0
        batches = list(itertools.batched(frames, _BATCH, strict=False))
        for port, batch in itertools.cycle(itertools.product(ports, batches)):
            port.send(batch)
            if not sent:
                parent.send(None)
            sent += len(batch)
            if select.select([parent], [], [], 0)[0]:
                break
        return sent

    pin(0)
    with beside(talk) as sent:
        yield sent
