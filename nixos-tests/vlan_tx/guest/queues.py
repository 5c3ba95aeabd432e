"""Which transmit queues packets take, and what arrives."""

import json
import socket
import time
from collections.abc import Callable
from functools import partial

from netproof.guest import capture, tracing
from netproof.guest.system import detach, ip, output, pin, run
from netproof.guest.waiting import PATIENCE_SECONDS, receiving, wait_for

from . import senders
from .ways import DEFAULT, NIC, SHAPED, WAYS, Way, cpus, shaped_vlan

ECHO_PORT = 7
SO_SNDBUFFORCE = 32
# For each device, the queues that carried data.
type Queues = dict[str, list[int]]


def _queues_during(action: Callable[[], object]) -> Queues:
    is_data = f"len >= {senders.PAYLOAD}"
    with tracing.count_events("net/net_dev_start_xmit", is_data, "name,queue_mapping") as sent:
        action()
        used: Queues = {}
        for device, queue in sorted(sent.rows):
            used.setdefault(device, []).append(int(queue))
        return used


def of_all_senders() -> dict[str, Queues]:
    """Run each tool on all CPUs at once, over each way."""
    return {
        f"{name}, {tool}": _queues_during(
            partial(senders.on_each_cpu, partial(senders.run_tool, tool, way))
        )
        for name, way in WAYS.items()
        for tool in senders.TOOLS
    }


def of_each_sender(name: str, tool: str) -> list[Queues]:
    """Run a tool on one CPU after another."""
    work = partial(senders.run_tool, tool, WAYS[name])
    return [_queues_during(partial(senders.on_each_cpu, work, [cpu])) for cpu in cpus()]


def of_each_busy_socket(name: str, *, idle_at_first: bool) -> list[Queues]:
    """Send from a UDP socket that has a packet in flight, on one CPU after another."""
    used = []
    for cpu in cpus():
        pin(cpu)
        sender = senders.connected(WAYS[name])
        if idle_at_first:
            senders.send(sender, ["alone"])
        used.append(_queues_during(partial(senders.send, senders.kept_busy(sender), range(10))))
    return used


def of_a_moving_socket(name: str) -> dict[str, Queues]:
    """UDP may change queues once it has a new route, and TCP once nothing is in flight."""
    way, steps = WAYS[name], {}
    pin(0)
    udp = senders.kept_busy(senders.connected(way))
    tcp = socket.create_connection((way.peer, ECHO_PORT))

    def exchange() -> None:
        senders.send(tcp, ["ping"])
        with receiving("an echo", tcp):
            tcp.recv(senders.PAYLOAD, socket.MSG_WAITALL)

    steps["UDP at first"] = _queues_during(lambda: senders.send(udp, range(10)))
    steps["TCP at first"] = _queues_during(exchange)
    pin(1)
    steps["UDP moved"] = _queues_during(lambda: senders.send(udp, range(10)))
    steps["TCP moved"] = _queues_during(exchange)
    udp.connect((way.peer, senders.SINK_PORT))
    steps["UDP rerouted"] = _queues_during(lambda: senders.send(udp, range(10)))
    return steps


def serve_echo() -> None:
    """Start a server that outlives this call."""
    listener = socket.create_server(("", ECHO_PORT))
    if not detach():
        return
    while True:
        with listener.accept()[0] as connection:
            while data := connection.recv(65536):
                connection.sendall(data)


def _end_capture() -> None:
    # Lets the queues drain, since the last frame could overtake those of another queue.
    command = f"tc -json -s qdisc show dev {NIC}"
    wait_for(
        f"no backlog on {NIC}",
        lambda: [qdisc["backlog"] for qdisc in json.loads(output(command))],
        lambda backlogs: not any(backlogs),
    )
    time.sleep(1)
    senders.send(senders.connected(WAYS[DEFAULT]), [capture.END])


def send_numbered(count: int) -> None:
    for way in WAYS.values():
        senders.numbered_from_all(way, count)
        # The answer shows that the hub has passed this burst on, and has room for the next.
        run("ping", "-c", "1", "-w", str(PATIENCE_SECONDS), way.peer)
    _end_capture()


def change_headers(new_source: str, new_destination: str) -> None:
    """Send from one socket after each change that its link header has to follow."""
    way = Way("changing", 60)
    neighbour = f"neighbour replace {way.peer} dev {way.device} lladdr"
    ip([f"link add link {NIC} name {way.device} up type vlan id {way.subnet}"])
    ip([f"address add 10.0.{way.subnet}.1/24 dev {way.device}"])
    pin(0)
    sender = senders.connected(way)
    for step, commands in {
        "first": [f"{neighbour} 02:00:00:00:00:01"],
        "destination": [f"{neighbour} {new_destination}"],
        "source": [f"link set {way.device} address {new_source}", f"{neighbour} 02:00:00:00:00:01"],
        "reorder off": [f"link set {way.device} type vlan reorder_hdr off"],
        "destination, reorder off": [f"{neighbour} {new_destination}"],
        "reorder on": [f"link set {way.device} type vlan reorder_hdr on"],
    }.items():
        ip(commands)
        senders.send(sender, [step] * 2)
    _end_capture()
    ip([f"link delete {way.device}"])


def shaping(flood: int, trickle: int) -> list[dict[str, int]]:
    """The first CPU exceeds its rate, and the others do not. Return each CPU's qdisc."""

    def work(cpu: int) -> None:
        sender = senders.kept_busy(senders.connected(SHAPED))
        sender.setsockopt(socket.SOL_SOCKET, SO_SNDBUFFORCE, 16 << 20)
        senders.send(sender, range(trickle if cpu else flood))

    with shaped_vlan():
        senders.on_each_cpu(work, [0])
        senders.on_each_cpu(work, cpus()[1:])
        qdiscs = json.loads(output(f"tc -json -s qdisc show dev {SHAPED.device}"))
    shapers = sorted(
        (each for each in qdiscs if each["kind"] == "tbf"), key=lambda each: each["parent"]
    )
    return [{key: each[key] for key in ("packets", "drops", "qlen")} for each in shapers]
