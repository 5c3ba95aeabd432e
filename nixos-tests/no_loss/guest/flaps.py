"""What a trunk's change of carrier must not hold up. For the instruction clock."""

import time

from netproof.guest.system import ip
from netproof.linux.rtnetlink import Listener

from .bursts import DAD_SECONDS, RTMGRP_IPV6_IFADDR
from .stage import isolate
from .taps import Tap
from .trunk import AT_ONCE, EACH_SECOND, Trunk

_SHORT_SECONDS = 0.5
# Stock takes up to two seconds to find that an address has no duplicate.
_USABLE_SECONDS = 2.5


def _running_trunk(vlans: int, *, ipv6: bool) -> Trunk:
    isolate(ipv6=ipv6)
    trunk = Trunk(vlans)
    trunk.flip()
    trunk.wait()
    time.sleep(vlans / EACH_SECOND + DAD_SECONDS if ipv6 else 0)
    return trunk


def _flap(trunk: Trunk, *, is_short: bool) -> None:
    trunk.flip()
    if is_short:
        time.sleep(_SHORT_SECONDS)
    else:
        trunk.wait()
    trunk.flip()
    # Unless somebody asks, stock leaves the trunk's return queued behind all its VLANs.
    trunk.links.poll(trunk.tap.ifindex)


def vlans_cut_by_a_short_flap(vlans: int) -> int:
    """A VLAN whose turn comes only after the flap is never taken down."""
    trunk = _running_trunk(vlans, ipv6=False)
    listener = Listener()
    _flap(trunk, is_short=True)
    trunk.wait()
    listener.drain()
    return len({each.ifindex for each in listener.events if not each.running} & set(trunk.vlans))


def new_address_is_usable(vlans: int, *, is_short: bool) -> bool:
    """It is added to the last VLAN, whose turn is still seconds away."""
    trunk = _running_trunk(vlans, ipv6=True)
    _flap(trunk, is_short=is_short)
    time.sleep(1)
    addresses = Listener(RTMGRP_IPV6_IFADDR)
    ip([f"address add 2001:db8::1/64 dev v{trunk.vlans[-1]}"])
    time.sleep(_USABLE_SECONDS)
    addresses.drain()
    # It is announced as tentative, and again as usable.
    return sum(event.ifindex == trunk.vlans[-1] for event in addresses.events) == 2


def addresses_after_other_links_come_up(vlans: int) -> int:
    """On stock, each urgent event takes another step of the backlog with it."""
    isolate(ipv6=True)
    trunk = Trunk(vlans)
    others = [Tap(f"other{number}") for number in range(vlans // AT_ONCE)]
    for other in others:
        trunk.links.set_carrier(other.ifindex, on=False)
        trunk.links.set_up(other.ifindex, up=True)
        trunk.links.poll(other.ifindex)
    addresses = Listener(RTMGRP_IPV6_IFADDR)
    trunk.flip()
    time.sleep(1)
    for other in others:
        time.sleep(0.1)
        trunk.links.set_carrier(other.ifindex, on=True)
    return _links_with_addresses(trunk, addresses)


def addresses_after_a_larger_trunk_has_gone(vlans: int) -> int:
    """On stock, the events of deleted links leave the backlog."""
    isolate(ipv6=True)
    gone, trunk = Trunk(4 * vlans), Trunk(vlans, number=1)
    gone.flip()
    time.sleep(1)
    ip([f"link delete {gone.tap.name}"])
    addresses = Listener(RTMGRP_IPV6_IFADDR)
    trunk.flip()
    time.sleep(max(0, vlans - AT_ONCE) / EACH_SECOND)
    return _links_with_addresses(trunk, addresses)


def _links_with_addresses(trunk: Trunk, addresses: Listener) -> int:
    # A link that came up early looks for its turn once a second.
    time.sleep(1 + _USABLE_SECONDS)
    addresses.drain()
    return len({event.ifindex for event in addresses.events} & set(trunk.vlans))
