"""VLANs on a trunk."""

import json
import socket
import subprocess

from netproof.guest.system import ip
from netproof.guest.waiting import wait_for
from netproof.linux.files import write
from netproof.linux.rtnetlink import Links

GROUP = 7


def add(trunk: str, count: int) -> None:
    """Stack VLANs 1 to `count` on a trunk, up and without IPv6."""
    default = "/proc/sys/net/ipv6/conf/default/disable_ipv6"
    write(default, "1")
    ip(
        f"link add {trunk}.{vid} link {trunk} group {GROUP} up type vlan id {vid}"
        for vid in range(1, count + 1)
    )
    write(default, "0")
    settle(indexes(trunk))


def enable_ipv6(trunk: str) -> None:
    """Give every VLAN its link-local address and routes."""
    for name in _names(trunk).values():
        write(f"/proc/sys/net/ipv6/conf/{name}/disable_ipv6", "0")
    command = ["ip", "-6", "-json", "address", "show", "tentative"]

    def tentative() -> int:
        links = json.loads(subprocess.check_output(command))
        return sum(bool(link.get("addr_info")) for link in links)

    wait_for("no link with a tentative address", tentative, lambda links: links == 0, pause=1)


def remove_all() -> None:
    Links().delete_group(GROUP)


def _names(trunk: str) -> dict[int, str]:
    return {index: name for index, name in socket.if_nameindex() if name.startswith(f"{trunk}.")}


def indexes(trunk: str) -> set[int]:
    return set(_names(trunk))


def settle(ifindexes: set[int]) -> None:
    """Have pending events handled now; the stock kernel would take a second per 100."""
    links = Links()
    for ifindex in sorted(ifindexes):
        links.poll(ifindex)
