"""systemd-networkd, as DHCP client on the device under test and server on the peer."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, TypedDict

from netproof.guest.waiting import Deadline, wait_for
from netproof.linux.files import read, write
from netproof.linux.namespaces import OWN_NAMESPACE, ROOT_NAMESPACE, network_namespace
from netproof.linux.rtnetlink import RTM_NEWADDR, RTMGRP_IPV4_IFADDR, RTMGRP_LINK, Links, Listener

from .linkwatch import NIC, Linkwatch

SERVER_ADDRESS = "192.0.2.1"
_COMMON = f"[Match]\nName={NIC}\n[Network]\nLinkLocalAddressing=no\nIPv6AcceptRA=no\n"
_SERVER = _COMMON + f"Address={SERVER_ADDRESS}/24\nDHCPServer=yes\n[DHCPServer]\nPersistLeases=no\n"
_CLIENT = _COMMON + "DHCP=ipv4\n[DHCPv4]\nClientIdentifier=mac\n"

# networkd gets its own /run/systemd, so that it ignores the guest's configuration,
# and a read-only /sys, which tells it not to wait for udev.
_LAUNCH = """
mkdir -p /run/systemd
mount -t tmpfs tmpfs /run/systemd
mkdir /run/systemd/network
install -d -o systemd-network -g systemd-network /run/systemd/netif
printf %s "$2" >/run/systemd/network/10-netproof.network
mount -o remount,bind,ro /sys
exec "$1"
"""

type History = Literal["unopened since boot", "just probed", "reopened"]


class Lease(TypedDict):
    # Positions in the stream of events.
    order: list[int]
    seconds_to_running: float
    seconds_to_lease: float


def _start(configuration: str) -> int:
    """Start networkd, wait until it is ready, and return its process id."""
    systemctl = os.path.realpath(shutil.which("systemctl") or "systemctl")
    program = os.path.join(os.path.dirname(systemctl), "../lib/systemd/systemd-networkd")
    address = f"netproof-networkd-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notifications:
        notifications.bind(f"\0{address}")
        notifications.settimeout(1)
        process = subprocess.Popen(
            ["unshare", "--mount", "sh", "-euc", _LAUNCH, "networkd", program, configuration],
            env={**os.environ, "NOTIFY_SOCKET": f"@{address}", "SYSTEMD_LOG_LEVEL": "warning"},
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
        )
        deadline = Deadline("READY=1 from systemd-networkd")
        while process.poll() is None:
            try:
                if b"READY=1" in notifications.recv(4096):
                    return process.pid
            except TimeoutError:
                deadline.check("silence")
    raise RuntimeError(f"systemd-networkd ended with status {process.returncode}")


def start_server() -> int:
    listener = Listener(RTMGRP_IPV4_IFADDR)
    pid = _start(_SERVER)
    listener.wait(lambda event: event.kind == RTM_NEWADDR)
    # The server listens on port 67 once its address is in place.
    wait_for("a socket on port 67", lambda: read("/proc/net/udp"), lambda seen: ":0043 " in seen)
    return pid


@contextmanager
def _client() -> Iterator[None]:
    pid = _start(_CLIENT)
    yield
    # Killed outright, it leaves the lease in place for the host to inspect.
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)


class _Handover:
    """Hides the NIC in the root namespace, so that networkd finds it at a chosen moment."""

    def __init__(self) -> None:
        self._device = os.path.realpath(f"/sys/class/net/{NIC}/device")
        self._inside = Links()
        with network_namespace(ROOT_NAMESPACE):
            self._outside = Links()
            self._arrivals = Listener()

    def take(self) -> None:
        with open(ROOT_NAMESPACE) as root:
            self._inside.move(socket.if_nametoindex(NIC), root.fileno(), "parked")
        with network_namespace(ROOT_NAMESPACE):
            self._ifindex = socket.if_nametoindex("parked")

    def unbind(self) -> None:
        write("/sys/bus/virtio/drivers/virtio_net/unbind", os.path.basename(self._device))

    def probe(self) -> None:
        self._arrivals.forget()
        write("/sys/bus/virtio/drivers/virtio_net/bind", os.path.basename(self._device))
        self._ifindex = self._arrivals.events[self._arrivals.wait(lambda _: True)].ifindex

    def give(self) -> None:
        with open(OWN_NAMESPACE) as own:
            self._outside.move(self._ifindex, own.fileno(), NIC)


def leases(history: History, trials: int) -> list[Lease]:
    """Let networkd bring the NIC up early in a window, and follow it to a lease."""
    watch = Linkwatch(Listener(RTMGRP_LINK | RTMGRP_IPV4_IFADDR))
    if history == "reopened":
        watch.open_nic()
    has_sent = read(f"/sys/class/net/{NIC}/statistics/tx_packets") != "0"
    handover = _Handover()
    results = []
    for _ in range(trials):
        handover.take()
        if history == "unopened since boot" and has_sent:
            # Another step came first. A probe well ahead of the window leaves it as a boot does.
            handover.unbind()
            handover.probe()
        with _client():
            if history == "just probed":
                handover.unbind()
            watch.start_window()
            if history == "just probed":
                handover.probe()
            handover.give()
            results.append(_follow(watch.listener, socket.if_nametoindex(NIC)))
    return results


def _follow(listener: Listener, ifindex: int) -> Lease:
    order = [
        listener.wait(lambda event: event.ifindex == ifindex and event.up),
        listener.wait_for_link(ifindex, running=True),
        listener.wait(lambda event: event.ifindex == ifindex and event.kind == RTM_NEWADDR),
    ]
    up, running, leased = (listener.events[position].time for position in order)
    return Lease(order=order, seconds_to_running=running - up, seconds_to_lease=leased - up)
