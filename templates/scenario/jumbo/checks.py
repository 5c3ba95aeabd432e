"""A guard holds on every kernel. Use @checks.cure for what only your patch makes true."""

from netproof.harness.expect import expect
from netproof.harness.scenario import Checks, Nodes

from .guest import fragments_made

checks = Checks()


def connect(nodes: Nodes) -> None:
    for number, node in enumerate(nodes.values(), 1):
        node.run(f"ip address replace 192.0.2.{number}/24 dev eth1; ip link set eth1 up")
    nodes["left"].run("ping -c 1 -w 60 192.0.2.2")


@checks.guard
def a_large_ping_crosses_in_three_fragments(nodes: Nodes) -> None:
    connect(nodes)
    left = nodes["left"]
    before = left.call(fragments_made)
    left.run("ping -c 1 -s 4000 192.0.2.2")
    expect(left.call(fragments_made) - before, "==", 3)
