"""What a packet and a lower device's event cost."""

import os
import socket
import subprocess
import time
from functools import partial
from typing import TypedDict

from netproof.guest import tracing
from netproof.guest.system import ip, pin
from netproof.linux.files import read
from netproof.linux.rtnetlink import Links

from . import locks, senders
from .ways import NIC, WAYS, cpus

# Short enough for most tries to fall between two timer ticks.
PACKETS = 128
_SPINNING = "queued_spin_lock_slowpath"


class Flood(TypedDict):
    packets_per_second: float
    contended_per_thousand: float


def calls_for(function: str, name: str, packets: int) -> int:
    sender = senders.connected(WAYS[name])
    with tracing.count_calls(function, condition=tracing.own_calls()) as calls:
        senders.send(sender, range(packets))
        return calls.hits


def per_packet() -> dict[str, float]:
    """Return the time of a small send() on each way. Meant for the instruction clock."""
    pin(0)
    costs = {}
    for name, way in WAYS.items():
        send, tries = senders.connected(way).send, []
        for _ in range(50):
            started = time.monotonic()
            for _ in range(PACKETS):
                send(b"eighteen bytes....")
            tries.append((time.monotonic() - started) / PACKETS)
        costs[name] = min(tries)
    return costs


def lower_event(vlans: int) -> float:
    """Return the time that VLANs add to a change of their lower device's MTU."""
    os.unshare(os.CLONE_NEWNET)
    ip(["link add lower mtu 9000 type veth"])
    ip(
        f"link add link lower name v{n} mtu 1500 type vlan id {n * 4000 // vlans + 1}"
        for n in range(vlans)
    )
    links, lower, repeats = Links(), socket.if_nametoindex("lower"), 20

    def change_mtu() -> None:
        for step in range(repeats):
            links.set_mtu(lower, 8000 + step)

    seconds = tracing.quickest_call("vlan_device_event", change_mtu, tries=3) / repeats
    # Left to the namespace's end, this work would disturb the next measurement.
    ip(["link delete lower"])
    return seconds


def _transmitted() -> int:
    return int(read(f"/sys/class/net/{NIC}/statistics/tx_packets"))


def _blast(name: str, seconds: int, _: int) -> None:
    command = f"netperf -H {WAYS[name].peer} -N -t UDP_STREAM -l {seconds}"
    command += f" -- -m 18 -n -P ,{senders.SINK_PORT}"
    subprocess.run(command.split(), check=True, stdout=subprocess.DEVNULL)


def flood(name: str, all_cpus: bool, seconds: int) -> Flood:
    sent = 0

    def blast() -> None:
        nonlocal sent
        before = _transmitted()
        senders.on_each_cpu(partial(_blast, name, seconds), cpus() if all_cpus else [0])
        sent = _transmitted() - before

    waits = locks.calls_by_lock(_SPINNING, WAYS[name], blast)
    contended = sum(hits for by_cpu in waits.values() for hits in by_cpu.values())
    return Flood(packets_per_second=sent / seconds, contended_per_thousand=1000 * contended / sent)
