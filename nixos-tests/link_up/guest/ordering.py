"""The order of two limited events that have a burst of urgent ones between them."""

import socket

from netproof.guest.system import ip

from . import vlans
from .linkwatch import Linkwatch

BRIDGES = ("earlier", "later")


def _stack(burst: int) -> None:
    """One pass handles the base's three VLANs, and so queues a bridge, the burst and a bridge."""
    ip(["link add base up type veth peer name lever", "link set lever up"])
    vlans.add("base", 3)
    for bridge, port in zip(BRIDGES, ("base.1", "base.3"), strict=True):
        ip([f"link add {bridge} up type bridge", f"link set {port} master {bridge}"])
    vlans.add("base.2", burst)


def earlier_comes_first(burst: int, trials: int) -> list[bool]:
    """For each trial, whether the bridge that lost its carrier first was reported first."""
    watch = Linkwatch()
    _stack(burst)
    base, lever, *bridges = map(socket.if_nametoindex, ("base", "lever", *BRIDGES))
    outcomes = []
    for _ in range(trials):
        watch.links.set_up(lever, up=True)
        for layer in ({base}, vlans.indexes("base"), set(bridges)):
            vlans.settle(layer)
        watch.start_window()
        watch.links.set_up(lever, up=False)
        earlier, later = (watch.listener.wait_for_link(each, running=False) for each in bridges)
        outcomes.append(earlier < later)
    ip(f"link delete {name}" for name in ("base", *BRIDGES))
    return outcomes
