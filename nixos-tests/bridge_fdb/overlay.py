"""The client and the server as two VXLAN endpoints, with the bridge as their underlay."""

from netproof.guest import capture
from netproof.harness.expect import expect
from netproof.harness.scenario import Nodes

from .guest import vtep, wire
from .network import ensure_network

NOBODY = "10.0.0.99"
INSIDE = {"client": "10.7.0.2", "server": "10.7.0.3"}


def _reaching_the_server(nodes: Nodes, numbers: range) -> list[int]:
    nodes["server"].call(capture.start, vtep.DEVICE)
    nodes["client"].call(wire.probe, [(number, 0) for number in numbers], vtep.DEVICE)
    return [int(frame["text"]) for frame in nodes["server"].call(capture.finish)]


def two_vteps_send_each_frame_where_its_entry_points(nodes: Nodes) -> None:
    ensure_network(nodes)
    client, server = nodes["client"], wire.ADDRESSES["server"]
    entries = 2000 if client.is_debug else 20_000
    # The server has to learn where the client is.
    for host, options in (("client", f"nolearning remote {server}"), ("server", "learning")):
        nodes[host].call(vtep.create, options)
        nodes[host].run(
            f"ip address add {INSIDE[host]}/24 dev {vtep.DEVICE}",
            undo=f"ip link delete {vtep.DEVICE}",
        )
    client.call(vtep.point, 0, entries, 2, server)
    client.call(vtep.point, 1, entries, 2, NOBODY)
    client.run(f"ping -c 1 -w 120 {INSIDE['server']}")
    client.run(f"netperf -H {INSIDE['server']} -t TCP_RR -l -20")

    # An odd step takes addresses of both kinds.
    sample = range(0, entries, entries // 50 + 1)
    expect(_reaching_the_server(nodes, sample), "==", [n for n in sample if n % 2 == 0])
    client.call(vtep.point, 0, entries, 2 * sample.step, NOBODY)
    client.call(vtep.point, sample.step, entries, 2 * sample.step, server)
    expect(_reaching_the_server(nodes, sample), "==", [n for n in sample if n % 2])
    # Without an entry, a frame goes to the default remote.
    client.run(f"bridge fdb flush dev {vtep.DEVICE} dst {NOBODY}")
    expect(_reaching_the_server(nodes, sample), "==", list(sample))
