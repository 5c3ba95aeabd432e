"""Arrangements that the checks and the benchmarks share."""

from netproof.harness.scenario import Nodes

from .guest import diagnosis, places, transfer

PRODUCERS = {"loopback": places.LOOPBACK, "two nodes": places.PEER}
WITH_BTF = ["--btf", diagnosis.BTF]


def ensure_ready(nodes: Nodes) -> None:
    if nodes["dut"].succeeds(f"test -e {diagnosis.BTF}"):
        return
    nodes["dut"].call(diagnosis.write_btf)
    nodes["dut"].call(places.open_nic, places.DUT)
    nodes["peer"].call(places.open_nic, places.PEER)
    nodes["peer"].call(transfer.start_producer)
