from netproof.harness.expect import expect
from netproof.harness.scenario import Checks, Nodes

checks = Checks()


@checks.cure
def a_reply_has_one_more_hop_to_live(nodes: Nodes, cured: bool) -> None:
    for number, node in enumerate(nodes.values(), 1):
        node.run(f"ip address replace 192.0.2.{number}/24 dev eth1; ip link set eth1 up")
    reply = nodes["peer"].run("ping -c 1 -w 30 192.0.2.1")
    expect(reply, "contains", "ttl=65" if cured else "ttl=64")
