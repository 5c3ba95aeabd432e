"""Neither step asserts anything: the harness must fail them for what the kernel reports."""

from netproof.harness.scenario import Checks, Nodes

checks = Checks()


@checks.guard
def delete_a_port(nodes: Nodes) -> None:
    nodes["dut"].run(
        "ip link add br0 type bridge; ip link add port master br0 type veth peer name peer;"
        # The port is freed after a grace period, and deleting the bridge waits for that.
        "ip link delete port; ip link delete br0"
    )


@checks.guard
def delete_a_bridge(nodes: Nodes) -> None:
    """Several, since a stale pointer on a stack can hide one leak."""
    nodes["dut"].run("for _ in 1 2 3 4 5; do ip link add br0 type bridge; ip link delete br0; done")
