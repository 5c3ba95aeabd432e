"""A seeded sequence of fdb operations, and what became of each address."""

import errno
import random
import socket
from collections import defaultdict
from collections.abc import Callable

from netproof.guest.system import ip

from . import fdb, frames
from .rig import BRIDGE, Port, Rig, configure, rig

ADDRESSES = 8
VLANS = range(1, 5)
# Ports share these at times, which makes local entries move between them.
PORT_ADDRESSES = [f"02:00:00:00:01:{number:02x}" for number in range(3)] + ["02:00:00:00:00:01"]
# An entry in a VLAN that the port lacks, on a closed port, or one that is not there.
_REFUSALS = (errno.EINVAL, errno.EPERM, errno.ENOENT)


def _operate(made: Rig, dice: random.Random) -> None:
    bridges, port = made.bridges, dice.choice(made.ports)
    number, vid = dice.randrange(ADDRESSES), dice.choice(VLANS)
    mac, vids = frames.address(number), range(vid, dice.randint(vid, VLANS[-1]) + 1)

    def flap() -> None:
        made.set_up(port, up=False)
        made.set_up(port, up=True)

    def replace_vlans() -> None:
        bridges.set_vlans(port.ifindex, vids, present=False)
        bridges.set_vlans(port.ifindex, vids[:-1] or vids, present=True)

    operations: list[tuple[int, Callable[[], None]]] = [
        (40, lambda: port.learn([number], vid)),
        (16, lambda: bridges.add(port.ifindex, mac, dice.choice(list(fdb.KINDS)), vid)),
        (12, lambda: bridges.delete(port.ifindex, mac, vid)),
        (2, lambda: bridges.flush(port.ifindex)),
        (3, lambda: bridges.flush_matching(port.ifindex, vid, static=dice.random() < 0.5)),
        (2, flap),
        (3, replace_vlans),
        (1, lambda: _rejoin(made, port)),
        (2, lambda: ip([f"link set {port.name} address {dice.choice(PORT_ADDRESSES)}"])),
        (1, lambda: configure(f"fdb_max_learned {dice.choice([0, 0, 5])}")),
    ]
    weights, actions = zip(*operations, strict=True)
    try:
        dice.choices(actions, weights)[0]()
    except OSError as error:
        if error.errno not in _REFUSALS:
            raise


def _rejoin(made: Rig, port: Port) -> None:
    ip([f"link set {port.name} nomaster", f"link set {port.name} master {BRIDGE}"])
    made.bridges.set_vlans(port.ifindex, VLANS, present=True)


def stories(seed: int, operations: int) -> list[str]:
    """Return a line for each address and VLAN: its events in order, and its entry at the end."""
    told: dict[tuple[bytes, int], list[str]] = defaultdict(list)
    with rig(vlans=True) as made:
        for port in made.add_ports(3):
            made.bridges.set_vlans(port.ifindex, VLANS, present=True)
        dice, listener = random.Random(seed), fdb.listen()
        for _ in range(operations):
            _operate(made, dice)
        events, table = fdb.heard(listener), made.bridges.entries()
        signed = [("-" if each.deleted else "+", each) for each in events]
        for sign, each in [*signed, *(("=", each) for each in table)]:
            place = socket.if_indextoname(each.ifindex).removeprefix("port")
            told[each.mac, each.vid].append(f"{sign}{each.kind}@{place}")
    return [f"{mac.hex(':')}/{vid} {' '.join(story)}" for (mac, vid), story in sorted(told.items())]
