"""How often the bridge does something."""

from contextlib import nullcontext
from typing import TypedDict

from netproof.guest import tracing

from . import fdb, frames
from .rig import configure, learnt, rig


class Dumped(TypedDict):
    buffers: int
    missed: int
    repeated: int


def messages_built(entries: int, with_listener: bool) -> int:
    with rig() as made, fdb.listen() if with_listener else nullcontext():
        (port,) = made.add_ports(1)
        with tracing.count_calls("fdb_fill_info", condition=tracing.own_calls()) as built:
            port.learn(range(entries))
            made.bridges.flush(port.ifindex)
            return built.hits


def attempts_to_learn(limit: int, addresses: int) -> int:
    """fdb_create() is called with the lock held."""
    with rig() as made:
        (port,) = made.add_ports(1)
        configure(f"fdb_max_learned {limit}")
        with tracing.count_calls("fdb_create", condition=tracing.own_calls()) as attempts:
            port.learn(range(addresses))
            if learnt() != limit:
                raise RuntimeError(f"learnt {learnt()} addresses with a limit of {limit}")
            return attempts.hits


def dump_under_churn(entries: int) -> Dumped:
    """Between buffers, some addresses that were dumped roam or go, and new ones come.

    All others stay where they are, and count as missed or repeated.
    """
    with rig() as made:
        _, other, busy = made.add_ports(3)
        busy.learn(range(entries))
        seen: list[int] = []
        touched: set[int] = set()
        buffers = 0
        for buffers, data in enumerate(fdb.Bridges().buffers(), 1):
            numbers = [
                number
                for each in fdb.parse_entries(data)
                if (number := frames.number_of(each.mac)) is not None and number < entries
            ]
            seen += numbers
            fresh = [number for number in numbers if number not in touched][:20]
            touched.update(fresh)
            other.learn(fresh[:5])
            for number in fresh[5:]:
                made.bridges.delete(busy.ifindex, frames.address(number))
            busy.learn([entries + buffers])
        steady = [number for number in seen if number not in touched]
        return Dumped(
            buffers=buffers,
            missed=entries - len(set(seen)),
            repeated=len(steady) - len(set(steady)),
        )
