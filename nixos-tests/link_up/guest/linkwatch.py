"""Control of linkwatch's clock.

Linkwatch handles urgent events at once. All others wait for its next full pass,
and full passes are a second apart. That second is called a window here.
"""

import os
import socket
import time

from netproof.guest import hypervisor
from netproof.guest.system import ip
from netproof.guest.waiting import Deadline, wait_for
from netproof.linux.files import read
from netproof.linux.rtnetlink import Links, Listener

NIC = "eth1"


def dummy(name: str) -> int:
    """Return the ifindex of a dummy device that is up and running."""
    if not os.path.exists(f"/sys/class/net/{name}"):
        ip([f"link add {name} up type dummy"])
    ifindex = socket.if_nametoindex(name)
    links = Links()
    links.set_carrier(ifindex, on=True)
    links.poll(ifindex)
    return ifindex


def set_cable(*, plugged: bool) -> float:
    """Have the hypervisor plug or pull the NIC. Returns when its carrier changed."""
    # Unlike `carrier`, reading these counters does not flush the pending event.
    counter = f"/sys/class/net/{NIC}/carrier_{'up' if plugged else 'down'}_count"
    descriptor = os.open(counter, os.O_RDONLY)
    before = os.pread(descriptor, 32, 0)
    deadline = Deadline(f"a rise in {counter}")
    last_unchanged = time.monotonic()
    hypervisor.set_link(NIC, up=plugged)
    while True:
        now = time.monotonic()
        if os.pread(descriptor, 32, 0) != before:
            os.close(descriptor)
            return last_unchanged
        last_unchanged = now
        deadline.check(before)
        time.sleep(0.0005)


class Linkwatch:
    def __init__(self, listener: Listener | None = None) -> None:
        self.links = Links()
        self._pacer = dummy("pacer")
        self._sentinel = dummy("sentinel")
        self.listener = listener or Listener()

    def start_window(self) -> None:
        """Return just after a full pass, with nothing pending and nothing recorded."""
        for ifindex in (self._pacer, self._sentinel):
            self.links.set_carrier(ifindex, on=True)
            self.links.poll(ifindex)
        self.listener.forget()
        # A dummy's loss of carrier is never urgent, so only a full pass reports it.
        self.links.set_carrier(self._pacer, on=False)
        self.listener.wait_for_link(self._pacer, running=False)
        self.listener.forget()

    def queue_sentinel(self) -> None:
        """Queue an event that marks the end of the window."""
        self.links.set_carrier(self._sentinel, on=False)

    def sentinel_has_arrived(self) -> bool:
        self.listener.drain()
        return any(event.ifindex == self._sentinel for event in self.listener.events)

    def wait_for_sentinel(self) -> int:
        return self.listener.wait_for_link(self._sentinel, running=False)

    def open_nic(self) -> int:
        """Bring the NIC to running, whatever state it was left in. Returns its ifindex."""
        ifindex = socket.if_nametoindex(NIC)
        self.links.set_up(ifindex, up=True)
        hypervisor.set_link(NIC, up=True)
        carrier = f"/sys/class/net/{NIC}/carrier"
        wait_for(f"1 in {carrier}", lambda: read(carrier), lambda seen: seen == "1", pause=0.01)
        self.links.poll(ifindex)
        return ifindex
