"""Makes slab allocations fail, in chosen processes only."""

from collections.abc import Iterator
from contextlib import contextmanager

from netproof.guest.system import run
from netproof.linux.files import read, write

FAILSLAB = "/sys/kernel/debug/failslab"
_SUPPLY = 1 << 30
# One in 200: making a device takes hundreds of allocations, and some devices must come to be.
_SETTINGS = {
    "task-filter": "Y",
    "ignore-gfp-wait": "N",
    "verbose": "0",
    "times": str(_SUPPLY),
    "interval": "2",
    "probability": "1",
}


def arm() -> None:
    run("sh", "-c", "mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug")
    for name, value in _SETTINGS.items():
        write(f"{FAILSLAB}/{name}", value)


def disarm() -> int:
    """Return how many allocations failed."""
    write(f"{FAILSLAB}/probability", "0")
    return _SUPPLY - int(read(f"{FAILSLAB}/times"))


def afflict(pid: int) -> None:
    write(f"/proc/{pid}/make-it-fail", "1")


@contextmanager
def afflicted(wanted: bool) -> Iterator[None]:
    # Opened first, so that the way out needs no allocation.
    with open("/proc/self/make-it-fail", "wb", buffering=0) as switch:
        switch.write(b"%d" % wanted)
        try:
            yield
        finally:
            switch.write(b"0")
