"""What the bridge node and its hosts do over the real segments."""

import json
import re
import socket
import subprocess
import time

from netproof.guest import capture
from netproof.guest.system import ip, output
from netproof.guest.waiting import Deadline, wait_for
from netproof.linux.files import read, write

from . import frames, rig
from .fdb import Bridges

NIC = "eth1"
PORTS = {"flooder": "eth1", "client": "eth2", "server": "eth3"}
ADDRESSES = {"client": "10.0.0.2", "server": "10.0.0.3"}
VLANS = range(100, 1100)
# A hub drops what its receiver cannot take. Its socket holds this many frames meanwhile.
LOSSLESS = 100
_FLOOD_REST_SECONDS = 0.002


def set_up_bridge() -> None:
    rig.create_bridge(vlans=True)
    for host in PORTS:
        join(host)


def join(host: str) -> None:
    ip([f"link set {PORTS[host]} master {rig.BRIDGE} up"])
    Bridges().set_vlans(socket.if_nametoindex(PORTS[host]), VLANS, present=True)
    wait_until_forwarding(host)


def wait_until_forwarding(host: str) -> None:
    command = f"bridge -json link show dev {PORTS[host]}"
    wait_for(
        f"the {host}'s port forwarding",
        lambda: json.loads(output(command))[0]["state"],
        lambda state: state == "forwarding",
    )


def set_up_host(host: str) -> None:
    write(f"/proc/sys/net/ipv6/conf/{NIC}/disable_ipv6", "1")
    ip([f"link set {NIC} up"])
    if host in ADDRESSES:
        ip([f"address add {ADDRESSES[host]}/24 dev {NIC}"])
    operstate = f"/sys/class/net/{NIC}/operstate"
    wait_for(f"{NIC} up", lambda: read(operstate), lambda state: state == "up")


def raw_socket(device: str = NIC) -> socket.socket:
    raw = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
    raw.bind((device, 0))
    return raw


def announce(first: int, count: int, vid: int = 0) -> None:
    """Send from fresh addresses."""
    raw = raw_socket()
    for number in range(first, first + count):
        raw.send(frames.announcement(number, vid))
        if number % LOSSLESS == 0:
            time.sleep(_FLOOD_REST_SECONDS)


def probe(targets: list[tuple[int, int]], device: str = NIC) -> None:
    """Send to each numbered address in its VLAN, and then end all hosts' captures."""
    raw = raw_socket(device)
    own = raw.getsockname()[4]
    for number, vid in targets:
        raw.send(frames.frame(own, frames.address(number), vid, capture.marked(str(number))))
    raw.send(frames.frame(own, frames.BROADCAST, text=capture.marked(capture.END)))


def settled_count() -> int:
    """Return how many entries are learnt, once frames in flight have arrived."""
    before, now = -1, rig.learnt()
    deadline = Deadline("the same count of entries twice")
    while now != before:
        deadline.check((before, now))
        time.sleep(0.3)
        before, now = now, rig.learnt()
    return now


def wait_until_iperf_is_free() -> None:
    """The server refuses a client until it has seen the one before go."""
    command = "ss --tcp --numeric --no-header state established state close-wait sport = :5201"
    wait_for("no connection to iperf3", lambda: output(command), lambda lines: not lines)


def start_clients() -> list[int]:
    """Return their process ids. Slowed down, since they would take all of an emulated CPU."""
    server = ADDRESSES["server"]
    output(f"tc qdisc replace dev {NIC} root netem delay 50ms")
    commands = (
        f"iperf3 --client {server} --time 36000 --bitrate 200K --length 1K --interval 0"
        " --pacing-timer 40000",
        f"netperf -H {server} -t TCP_RR -l 36000",
    )
    return [
        subprocess.Popen(command.split(), stdout=subprocess.DEVNULL, start_new_session=True).pid
        for command in commands
    ]


def wait_for_progress() -> list[str]:
    """Return the clients' connections, once both clients have sent more."""

    def acknowledged() -> dict[str, int]:
        lines = output("ss --tcp --numeric --info --oneline --no-header state established")
        found = re.findall(r"^\d+ +\d+ +(\S+).* bytes_acked:(\d+)", lines, re.MULTILINE)
        return {connection: int(sent) for connection, sent in found}

    # Each client has a control connection and a data connection.
    before = wait_for("four connections", acknowledged, lambda now: len(now) >= 4, pause=0.2)
    wait_for(
        f"more bytes acknowledged on two of {before}",
        acknowledged,
        lambda now: sum(sent > before.get(each, sent) for each, sent in now.items()) >= 2,
        pause=0.2,
    )
    return sorted(before)
