"""A trunk with many VLANs, whose carrier makes a burst of link events."""

import time

from netproof.guest.system import ip
from netproof.linux.rtnetlink import Links, Listener

from .stage import QUIET_SECONDS, wait_until
from .taps import Tap

# Stock's pace after a quiet second.
AT_ONCE, EACH_SECOND = 200, 100
_FIRST_VLAN, _MOST_VLANS = 1000, 5000


class Trunk:
    def __init__(self, vlans: int, number: int = 0) -> None:
        self.links = Links()
        first = _FIRST_VLAN + number * _MOST_VLANS
        self.vlans = range(first, first + vlans)
        self.has_carrier = False
        self.tap = Tap(f"trunk{number}")
        self.links.set_carrier(self.tap.ifindex, on=False)
        self.links.set_up(self.tap.ifindex, up=True)
        ip(
            f"link add v{ifindex} index {ifindex} link {self.tap.name} up type vlan id {vid}"
            for vid, ifindex in enumerate(self.vlans, 1)
        )
        for ifindex in (self.tap.ifindex, *self.vlans):
            self.links.poll(ifindex)
        self._witness = Listener()
        self._followed: set[int] = set()
        time.sleep(QUIET_SECONDS)

    def flip(self) -> None:
        self._witness.forget()
        self._followed.clear()
        self.has_carrier = not self.has_carrier
        self.links.set_carrier(self.tap.ifindex, on=self.has_carrier)

    def followed(self) -> int:
        """How many VLANs have been announced in the trunk's present state."""
        self._witness.drain()
        self._followed.update(
            event.ifindex
            for event in self._witness.events
            if event.ifindex in self.vlans and event.running == self.has_carrier
        )
        self._witness.events.clear()
        return len(self._followed)

    def wait(self) -> None:
        wait_until(lambda: self.followed() == len(self.vlans))
        time.sleep(QUIET_SECONDS)
