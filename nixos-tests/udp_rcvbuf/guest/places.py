"""Where the producer runs, and the host's sysctls."""

import multiprocessing
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from netproof.guest.system import ip, run
from netproof.guest.waiting import wait_for
from netproof.linux.files import read, write
from netproof.linux.namespaces import ROOT_NAMESPACE, network_namespace

from . import transfer

LOOPBACK, DUT, PEER = "127.0.0.1", "10.0.0.1", "10.0.0.2"
# Linux 6.12's defaults. Later kernels and distributions choose others.
DEFAULT_BYTES = 212_992


def open_nic(address: str) -> None:
    # Or a few datagrams that lost a fragment would block all reassembly for 30 s.
    write("/proc/sys/net/ipv4/ipfrag_high_thresh", str(128 << 20))
    # Some vendors' kernels merge datagrams by default, and charge the first for all of them.
    run("ethtool", "--offload", "eth1", "rx-gro-list", "off")
    ip(["link set eth1 up", f"address add {address}/24 dev eth1"])
    wait_for("eth1 up", lambda: read("/sys/class/net/eth1/operstate"), lambda state: state == "up")


def _path_of(sysctl: str) -> str:
    return f"/proc/sys/{sysctl.replace('.', '/')}"


def _set_sysctls(values: Mapping[str, int | str]) -> None:
    """Only the initial namespace may."""
    with network_namespace(ROOT_NAMESPACE):
        for name, value in values.items():
            write(_path_of(name), str(value))


@contextmanager
def sysctls(values: Mapping[str, int | str]) -> Iterator[None]:
    with network_namespace(ROOT_NAMESPACE):
        before = {name: read(_path_of(name)) for name in values}
    _set_sysctls(values)
    try:
        yield
    finally:
        _set_sysctls(before)


def nest() -> None:
    """Enter a namespace inside the scenario's, with the default buffer sizes."""
    reset_sysctls()
    os.unshare(os.CLONE_NEWNET)
    ip(["link set lo up"])


def reset_sysctls() -> None:
    _set_sysctls({"net.core.rmem_default": DEFAULT_BYTES, "net.core.rmem_max": DEFAULT_BYTES})


@contextmanager
def producer_at(address: str) -> Iterator[None]:
    """The peer's producer is running already."""
    if address == PEER:
        reset_sysctls()
        yield
        return
    nest()
    producer = multiprocessing.get_context("fork").Process(
        target=transfer.produce, args=(transfer.listen(),)
    )
    producer.start()
    try:
        yield
    finally:
        producer.kill()
