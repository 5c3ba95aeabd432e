"""A guard holds on every kernel. Use @checks.proof for what only your patch cures."""

from netproof.harness.scenario import Checks, Nodes

from .guest import fragments_made

checks = Checks()


@checks.guard
def a_large_ping_crosses_in_three_fragments(nodes: Nodes) -> None:
    for number, node in enumerate(nodes.values(), 1):
        node.run(f"ip address add 192.0.2.{number}/24 dev eth1; ip link set eth1 up")
    left = nodes["left"]
    left.run("until ping -c 1 192.0.2.2; do :; done")

    before = left.call(fragments_made)
    left.run("ping -c 1 -s 4000 192.0.2.2")
    assert left.call(fragments_made) - before == 3
