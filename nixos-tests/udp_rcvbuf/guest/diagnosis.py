"""Uses netproof-udp-drops as an operator would."""

import ctypes
import glob
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TypedDict

from netproof.guest.bystander import beside
from netproof.guest.layout import VMLINUX
from netproof.guest.system import ip, run
from netproof.guest.waiting import PATIENCE_SECONDS, wait_for
from netproof.linux.files import TRACEFS, read, write
from netproof.linux.namespaces import OWN_NAMESPACE, ROOT_NAMESPACE, network_namespace
from netproof.linux.netlink import SO_RCVBUFFORCE
from netproof.udp_drops.findings import Findings

from . import accounts, places, transfer
from .transfer import BURSTS, Outcome

TOOL = [sys.executable, "-m", "netproof.udp_drops"]
BTF = "/run/netproof-btf"
NOBODY = 65534
SO_ATTACH_FILTER = 26
# Time for the tool to look at a queue often enough, on the debug kernel too.
HOPELESS_SECONDS = PATIENCE_SECONDS / 30


class Cure(TypedDict):
    findings: Findings
    # The consumer's namespace, process and address.
    consumer: list[int | str]
    bystanders_received: int
    before: list[Outcome]
    after: list[Outcome]


def write_btf() -> None:
    """The test kernels have no BTF built in, which a distribution's has."""
    run("pahole", f"--btf_encode_detached={BTF}", VMLINUX)


@contextmanager
def watching(
    *options: str, ending: int = signal.SIGINT, user: int | None = None
) -> Iterator[list[str]]:
    """Run the tool, on the host unless it is unprivileged. The list then holds its output."""
    with network_namespace(ROOT_NAMESPACE if user is None else OWN_NAMESPACE):
        tool = subprocess.Popen(
            [*TOOL, "--seconds", "3600", *options],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            user=user,
        )
    assert tool.stderr
    if "watching" not in (line := tool.stderr.readline()):
        raise RuntimeError(f"the tool did not start: {line}{tool.stderr.read()}")
    printed: list[str] = []
    try:
        yield printed
    finally:
        tool.send_signal(ending)
        output, errors = tool.communicate(timeout=PATIENCE_SECONDS)
    if tool.returncode not in (0, -signal.SIGKILL):
        raise RuntimeError(f"the tool failed: {errors}")
    printed.append(output)


def _chat(parent: Connection) -> int:
    """Keep several sockets busy, and read all that they get."""
    chatters, received = (
        [transfer.receiver(host=host) for host in ("127.0.0.1", "0.0.0.0", "::1")],
        0,
    )
    parent.send(None)
    while not parent.poll(0.02):
        for opened in chatters:
            accounts.fill(opened, 200, 2)
            received += len(transfer.drain(opened))
    return received


def cure(
    producer: str, burst: str, so_rcvbuf: int | None, options: list[str], samples: int = 1
) -> Cure:
    """Diagnose a transfer, do as the tool says, and transfer again."""

    def transfers(request: int | None) -> list[Outcome]:
        return [
            transfer.consume(transfer.receiver(request), producer, BURSTS[burst])
            for _ in range(samples)
        ]

    with places.producer_at(producer):
        with beside(_chat) as received:
            opened = transfer.receiver(so_rcvbuf)
            with watching("--json", *options) as printed:
                watched = transfer.consume(opened, producer, BURSTS[burst])
        if watched["sent"] != watched["received"] + watched["socket_drops"]:
            raise RuntimeError(f"the wire lost datagrams, which the tool cannot see: {watched}")
        findings: Findings = json.loads(printed[0])
        before = [watched] if samples == 1 else transfers(so_rcvbuf)
        advice = findings["sockets"][0]["advice"]
        with places.sysctls(advice["sysctls"]):
            after = transfers(advice["so_rcvbuf"])
        return Cure(
            findings=findings,
            consumer=[
                os.stat(OWN_NAMESPACE).st_ino,
                os.getpid(),
                f"0.0.0.0:{opened.getsockname()[1]}",
            ],
            bystanders_received=received[0],
            before=before,
            after=after,
        )


def hopeless_reader(options: list[str]) -> str:
    """Return the text for a reader that gets through half of what comes."""
    places.nest()
    write("/proc/self/comm", "slow\x1b[2J")
    opened = transfer.receiver(host=places.LOOPBACK)
    accounts.fill(opened, 1000, 200)

    def fall_behind(parent: Connection) -> None:
        parent.send(None)
        while not parent.poll(0.02):
            accounts.fill(opened, 1000, 2)
            opened.recv(1000)

    # The traffic outlasts the tool, which would otherwise see a burst that has ended.
    with beside(fall_behind), watching(*options) as printed:
        time.sleep(HOPELESS_SECONDS)
    return printed[0]


def other_causes(options: list[str]) -> dict[str, list[object]]:
    """One socket's filter refuses all, one hits udp_mem, and one opens and closes unseen."""
    places.nest()
    filtered, starved = (transfer.receiver(host=places.LOOPBACK) for _ in range(2))
    refuse_all = ctypes.create_string_buffer(struct.pack("=HBBI", 0x06, 0, 0, 0))
    filtered.setsockopt(
        socket.SOL_SOCKET, SO_ATTACH_FILTER, struct.pack("HP", 1, ctypes.addressof(refuse_all))
    )
    with watching("--json", *options) as printed:
        accounts.fill(filtered, 100, 7)
        with transfer.receiver(1, places.LOOPBACK) as brief:
            accounts.fill(brief, 60_000, 4)
            ports = {"filtered": filtered, "starved": starved, "brief": brief}
            names = {str(each.getsockname()[1]): name for name, each in ports.items()}
        with places.sysctls({"net.ipv4.udp_mem": "1 1 1"}):
            starved.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 32 << 20)
            accounts.fill(starved, 60_000, 100)
    findings: Findings = json.loads(printed[0])
    return {
        names[each["address"].rpartition(":")[2]]: [
            list(each["drops_by_cause"]),
            each["advice"]["verdict"],
        ]
        for each in findings["sockets"]
    }


def come_and_go(options: list[str]) -> dict[str, object]:
    """A container starts during the watch, drops on one of two sockets on a port, and stops."""
    places.nest()
    with watching("--json", *options) as printed:
        ip(["netns add brief", "link add outside type veth peer name inside netns brief"])
        with network_namespace("/run/netns/brief"):
            ip(["link set lo up"])
            full = transfer.receiver(host=places.LOOPBACK)
            innocent = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
            innocent.bind(("127.0.0.2", full.getsockname()[1]))
            accounts.fill(full, 1000, 200)
        drops, inode = transfer.drops_of(full), os.stat("/run/netns/brief").st_ino
        wait_for("the tool to open the namespace", lambda: _is_held_open(inode), bool, pause=0.2)
        time.sleep(3)
        full.close()
        innocent.close()
        ip(["netns delete brief"])
        # It stays if the tool keeps the namespace alive.
        wait_for(
            "the link 'outside' to go with its peer's namespace",
            lambda: [name for _, name in socket.if_nameindex()],
            lambda names: "outside" not in names,
            pause=0.2,
        )
    findings: Findings = json.loads(printed[0])
    return {
        "drops": drops,
        "found": [
            [
                each["namespace_name"],
                each["address"].partition(":")[0],
                each["drops"],
                each["advice"]["verdict"],
            ]
            for each in findings["sockets"]
        ],
    }


def _is_held_open(namespace: int) -> bool:
    """Only the tool opens it."""
    for path in glob.iglob("/proc/[0-9]*/fd/*"):
        with suppress(OSError):
            if os.stat(path).st_ino == namespace:
                return True
    return False


def without_privileges() -> str:
    places.nest()
    opened = transfer.receiver(host=places.LOOPBACK)
    with watching(user=NOBODY) as printed:
        accounts.fill(opened, 1000, 200)
    return printed[0]


def _tracing_state() -> dict[str, object]:
    files = ("tracing_on", "current_tracer", "set_event", "dynamic_events", "trace_options")
    state: dict[str, object] = {name: read(f"{TRACEFS}/{name}") for name in files}
    return state | {"instances": os.listdir(f"{TRACEFS}/instances")}


class Hygiene(TypedDict):
    unchanged_after: dict[str, bool]
    drops: int
    drops_reported: int
    drops_in_global_trace: int


def beside_other_tracing(options: list[str]) -> Hygiene:
    """Somebody else traces drops in the global buffer, with options of their own."""
    places.nest()
    run("mount", "-t", "tracefs", "tracefs", TRACEFS)
    opened = transfer.receiver(host=places.LOOPBACK)
    with ExitStack() as stack:
        for switch in (f"events/{accounts.OLD_EVENT}/enable", "options/raw"):
            write(f"{TRACEFS}/{switch}", "1")
            stack.callback(write, f"{TRACEFS}/{switch}", "0")
        Path(f"{TRACEFS}/trace").write_text("")
        before, unchanged = _tracing_state(), {}
        with watching("--json", *options, ending=signal.SIGTERM) as printed:
            accounts.fill(opened, 1000, 200)
        unchanged["SIGTERM"] = _tracing_state() == before
        with watching(*options, ending=signal.SIGKILL):
            pass
        unchanged["SIGKILL"] = _tracing_state() == before
        run(*TOOL, "--seconds", "0.1", *options)
        unchanged["the next run"] = _tracing_state() == before
    return Hygiene(
        unchanged_after=unchanged,
        drops=transfer.drops_of(opened),
        drops_reported=json.loads(printed[0])["sockets"][0]["drops_by_cause"]["buffer_full"],
        drops_in_global_trace=read(f"{TRACEFS}/trace").count("udp_fail_queue_rcv_skb:"),
    )
