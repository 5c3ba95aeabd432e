"""Guards for the behaviour around each patch, outside any mass teardown."""

import json
import shlex

from netproof.guest.waiting import PATIENCE_SECONDS
from netproof.harness.expect import expect
from netproof.harness.scenario import Nodes

from .guest import routes

ROUTE_SEED, ROUTE_STEPS = 3, 50

_OVERDUE = "overdue:"
# `await PATTERN COMMAND...` repeats the command until its output matches, or ends the script.
_AWAIT = f"""
await() {{
  local seen end=$((SECONDS + {PATIENCE_SECONDS}))
  until seen=$("${{@:2}}"); [[ $seen == $1 ]]; do
    if ((SECONDS > end)); then
      echo "{_OVERDUE} wanted '$1' from ${{*:2}} within {PATIENCE_SECONDS} s, but saw '$seen'"
      exit
    fi
    sleep 0.1
  done
}}
"""


def in_fresh_namespace(nodes: Nodes, script: str) -> list[str]:
    printed = nodes["dut"].run(f"unshare -n bash -euo pipefail -c {shlex.quote(_AWAIT + script)}")
    assert _OVERDUE not in printed, printed
    return printed.splitlines()


def ipv6_routes_follow_their_devices(nodes: Nodes) -> None:
    trial = nodes["dut"].call(routes.follow_events, ROUTE_SEED, ROUTE_STEPS)
    assert not trial["mismatches"], trial["mismatches"][0]
    for event in ("carrier off", "carrier on", "down", "up", "delete"):
        assert trial["effects"].get(event), f"no {event} changed a route: {trial['effects']}"


def the_routes_of_a_prefix_go_lowest_metric_first(nodes: Nodes) -> None:
    """Each deletion searches from the lowest, so the other way round is quadratic."""
    deleted = nodes["dut"].call(routes.metrics_as_deleted, [30, 10, 40, 20])
    expect(deleted, "==", [10, 20, 30, 40])


def neighbours_follow_their_device(nodes: Nodes) -> None:
    lines = in_fresh_namespace(
        nodes,
        """
        for device in left right; do
          echo link add $device up type dummy
          for n in {1..50}; do for entry in "10.0.0.$n nud stale" "fd00::$n nud stale" \
              "10.0.1.$n nud permanent" "fd00::1:$n nud permanent"; do
            echo neighbour add $entry lladdr 02:00:00:00:00:01 dev $device
          done; done
        done | ip -batch -
        count() { echo $(for dev in left right; do ip neighbour show dev $dev | wc -l; done); }
        count
        ip link set left carrier off; ip link show dev left >/dev/null; count
        ip link set left down; count
        ip link set right address 02:00:00:00:00:02; count
        """,
    )
    expect(lines, "==", ["200 200", "100 200", "0 200", "0 0"])


def masqueraded_flows_end_with_their_address(nodes: Nodes) -> None:
    """Each case has a new device, and waits until its flow is gone."""
    lines = in_fresh_namespace(
        nodes,
        """
        nft 'table inet t { chain c { type nat hook postrouting priority srcnat; masquerade; }; }'
        sysctl -q net.netfilter.nf_conntrack_icmp{,v6}_timeout=36000
        flows() { grep -c icmp /proc/net/nf_conntrack || true; }
        try() {
          ip link add out up type dummy
          ip address add $1 dev out $([[ $1 != *:* ]] || echo nodad)
          ping -c1 -W0.01 $2 >/dev/null || true
          flows
          ip $3
          await 0 flows
          ip link delete out
        }
        try 10.9.0.1/24 10.9.0.2 "link set out down"
        try 10.9.0.1/24 10.9.0.2 "address delete 10.9.0.1/24 dev out"
        try fd09::1/64 fd09::2 "address delete fd09::1/64 dev out"
        """,
    )
    expect(lines, "==", ["1", "1", "1"])


def a_bridge_has_carrier_until_its_last_port_goes(nodes: Nodes) -> None:
    lines = in_fresh_namespace(
        nodes,
        """
        ip link add br0 up type bridge
        for port in left right; do ip link add $port up master br0 type dummy; done
        ip -json link show dev br0
        for port in left right; do ip link set $port down; ip -json link show dev br0; done
        """,
    )
    carrier = ["LOWER_UP" in json.loads(line)[0]["flags"] for line in lines]
    expect(carrier, "==", [True, True, False], lines)


def spanning_tree_still_fails_over(nodes: Nodes) -> None:
    (line,) = in_fresh_namespace(
        nodes,
        """
        ip link add root up type bridge stp_state 1 priority 0
        ip link add leaf up type bridge stp_state 1
        for n in 1 2; do
          ip link add root$n up master root type veth peer name leaf$n
          ip link set leaf$n up master leaf
        done
        await '*state blocking*' bridge link show dev leaf2
        ip link set leaf1 down
        bridge -json link show dev leaf2
        """,
    )
    expect(json.loads(line)[0]["state"], "!=", "blocking", line)


def only_a_dead_namespace_loses_its_id(nodes: Nodes) -> None:
    """The living ones have the lowest and the highest id that there is."""
    lines = in_fresh_namespace(
        nodes,
        """
        for id in 0 7 2147483647; do ip netns add peer$id; ip netns set peer$id $id; done
        trap 'ip netns delete peer0; ip netns delete peer2147483647' EXIT
        ip netns delete peer7
        await '!(*nsid 7 *)' ip netns list-id
        for id in 0 2147483647; do ip netns list | grep "^peer$id "; done
        """,
    )
    expect(lines, "==", ["peer0 (id: 0)", "peer2147483647 (id: 2147483647)"])


GUARDS = (
    only_a_dead_namespace_loses_its_id,
    ipv6_routes_follow_their_devices,
    the_routes_of_a_prefix_go_lowest_metric_first,
    neighbours_follow_their_device,
    masqueraded_flows_end_with_their_address,
    a_bridge_has_carrier_until_its_last_port_goes,
    spanning_tree_still_fails_over,
)
