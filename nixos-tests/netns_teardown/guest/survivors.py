"""Containers that live through a teardown, with TCP connections to the peer."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TypedDict

from netproof.guest.system import ONLY_ON_DEBUG_KERNEL, output
from netproof.guest.waiting import wait_for
from netproof.linux.namespaces import OWN_NAMESPACE, network_namespace

from . import host, netfilter
from .containers import Fleet, addresses_of
from .reaper import Reaper

# Unbridled, the clients would take all of an emulated CPU. The debug kernel bears less still.
_SLOWDOWN = 10 if os.path.exists(ONLY_ON_DEBUG_KERNEL) else 1
_DELAY = f"{50 * _SLOWDOWN}ms"
_PACE = f"--bitrate {200 // _SLOWDOWN}K --length 1K --pacing-timer {40_000 * _SLOWDOWN}"

# One on each bridge. Each client opens a control connection and a data connection.
_CLIENTS = {
    4000: f"iperf3 --client {host.PEER} --time 36000 {_PACE} --interval 0",
    4001: f"netperf -H {host.PEER} -t TCP_RR -l 36000",
}
_CONNECTIONS_PER_CLIENT = 2


class State(TypedDict):
    # Bytes that the peer has acknowledged, by local address and port.
    connections: dict[str, int]
    neighbours: list[str]
    routes: list[str]
    flows: list[str]


def _connections() -> dict[str, int]:
    lines = output("ss --tcp --numeric --info --oneline --no-header state established")
    return {
        line.split()[2]: int(acked[1])
        for line in lines.splitlines()
        if (acked := re.search(r"bytes_acked:(\d+)", line))
    }


class Survivors:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self.ports = fleet.ports

    def state(self) -> State:
        """Return what the survivors have, and what the host has for them."""
        state = State(connections={}, neighbours=[], routes=[], flows=[])
        addresses = {address for number in _CLIENTS for address in addresses_of(number)}
        for bridge in host.BRIDGES:
            addresses |= {bridge.ipv4_gateway, bridge.ipv6_gateway}
        port_names = {f"veth{port}" for port in self.ports}
        places = {"host": OWN_NAMESPACE} | {str(n): self._fleet.path(n) for n in _CLIENTS}
        for place, path in places.items():
            with network_namespace(path):
                state["connections"] |= _connections()
                state["flows"] += [f"{place} {flow}" for flow in netfilter.flows()]
                state["neighbours"] += [
                    f"{place} {entry['dst']} {entry.get('lladdr')}"
                    for entry in json.loads(output("ip -json neighbour"))
                    if entry["dst"] in addresses
                ]
                state["routes"] += [
                    f"{place} {route['dst']} {route['dev']}"
                    for route in json.loads(output("ip -json route show table all"))
                    if not route["dev"].startswith("veth") or route["dev"] in port_names
                ]
        # Entries for the connections of earlier clients expire at times of their own.
        current = ["id=", *(f"sport={local.split(':')[-1]} " for local in state["connections"])]
        state["flows"] = [flow for flow in state["flows"] if any(mark in flow for mark in current)]
        return state

    def wait_for_traffic(self, since: dict[str, int]) -> None:
        """Wait until each client has sent more than it had."""

        def has_sent(now: dict[str, int]) -> bool:
            return len(now) >= _CONNECTIONS_PER_CLIENT and any(
                acked > since.get(connection, 0) for connection, acked in now.items()
            )

        wanted = f"{_CONNECTIONS_PER_CLIENT} connections, with more acknowledged than {since}"
        for number in _CLIENTS:
            with network_namespace(self._fleet.path(number)):
                wait_for(wanted, _connections, has_sent, pause=0.2)

    @contextmanager
    def sending(self) -> Iterator[None]:
        with ExitStack() as stack:
            for number, command in _CLIENTS.items():
                with network_namespace(self._fleet.path(number)):
                    client = subprocess.Popen(command.split(), stdout=subprocess.DEVNULL)
                stack.enter_context(client)
                stack.callback(client.terminate)
            self.wait_for_traffic({})
            yield


@contextmanager
def surviving(reaper: Reaper) -> Iterator[Survivors]:
    fleet = Fleet("container", _CLIENTS)
    for number in _CLIENTS:
        with network_namespace(fleet.path(number)):
            output(f"tc qdisc add dev eth0 root netem delay {_DELAY}")
    yield Survivors(fleet)
    reaper.destroy(fleet)
