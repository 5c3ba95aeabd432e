"""Traffic from senders that are pinned before they connect."""

import multiprocessing
import socket
import subprocess
from collections.abc import Callable, Iterable
from functools import partial

from netproof.guest import capture
from netproof.guest.system import pin

from .ways import DEAD_END, RESELECTION, Way, cpus

# The peer has this port open, so no ICMP error comes back.
SINK_PORT = 9
IPERF_PORT = 5201
# No control message or acknowledgement is this long, so probes can pick the data by length.
PAYLOAD = 1111

TOOLS = {
    # With a control connection, the server would wait for a test of fixed duration.
    "netperf UDP_STREAM": f"netperf -H {{peer}} -N -t UDP_STREAM -l -{100 * PAYLOAD}"
    f" -- -m {PAYLOAD} -n -P ,{SINK_PORT}",
    "netperf TCP_RR": f"netperf -H {{peer}} -t TCP_RR -l -50 -- -r {PAYLOAD},1",
    "iperf3": "iperf3 --client {peer} --port {port} --bytes 200K --length 8K",
}


def connected(way: Way) -> socket.socket:
    sender = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    sender.connect((way.peer, SINK_PORT))
    return sender


def kept_busy(sender: socket.socket) -> socket.socket:
    """Leave a packet in flight, on a kernel where an idle socket chooses its queue afresh."""
    if RESELECTION.exists():
        sender.sendto(b"", (DEAD_END.peer, SINK_PORT))
    return sender


def send(sender: socket.socket, texts: Iterable[object]) -> None:
    for text in texts:
        sender.send(capture.marked(str(text)).ljust(PAYLOAD, b"\0"))


def on_each_cpu(work: Callable[[int], object], chosen: Iterable[int] | None = None) -> None:
    """Run the work in a pinned process for each CPU, all at once."""

    def pinned(cpu: int) -> None:
        pin(cpu)
        work(cpu)

    fork = multiprocessing.get_context("fork")
    workers = [fork.Process(target=pinned, args=(cpu,)) for cpu in chosen or cpus()]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    if any(worker.exitcode for worker in workers):
        raise RuntimeError("a sender failed; its error is on the console")


def numbered(way: Way, count: int, cpu: int) -> None:
    send(kept_busy(connected(way)), (f"{way.device} {cpu} {number}" for number in range(count)))


def numbered_from_all(way: Way, count: int) -> None:
    on_each_cpu(partial(numbered, way, count))


def run_tool(tool: str, way: Way, cpu: int) -> None:
    command = TOOLS[tool].format(peer=way.peer, port=IPERF_PORT + cpu)
    subprocess.run(command.split(), check=True, stdout=subprocess.DEVNULL)


def keep_sink_open() -> None:
    sink = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    sink.bind(("", SINK_PORT))
    subprocess.Popen(["sleep", "infinity"], stdin=sink.fileno(), stdout=subprocess.DEVNULL)
