"""Arrangements that the checks and the benchmarks share."""

from netproof.harness.scenario import Nodes

from .guest import queues, senders, ways


def ensure_ways(nodes: Nodes) -> None:
    """On the instruction clock there is no peer, and packets end in the hub."""
    if nodes["dut"].succeeds(f"test -e /sys/class/net/{ways.WAYS[ways.DEFAULT].device}"):
        return
    nodes["dut"].call(ways.set_up_sender)
    if "peer" not in nodes:
        return
    peer = nodes["peer"]
    for step in (ways.set_up_peer, senders.keep_sink_open, queues.serve_echo):
        peer.call(step)
    peer.run("netserver >&2")
    for cpu in range(cpu_count(nodes)):
        peer.run(f"iperf3 --server --daemon --port {senders.IPERF_PORT + cpu}")


def cpu_count(nodes: Nodes) -> int:
    return int(nodes["dut"].run("nproc"))
