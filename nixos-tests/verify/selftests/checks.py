"""Every script must pass some subtest. Given stock's outcomes, it must do no worse."""

import json
import re
from collections import Counter

from netproof.harness.scenario import Checks, Guard, Nodes
from netproof.linux import selftests

checks = Checks()

# Links that portable/nix/proofs.nix asks for.
TESTS, STOCK = "/run/selftests", "/run/stock"
# `ip vrf exec` needs cgroups outside /sys, which `ip netns exec` mounts anew.
# The forwarding scripts leave their veths behind, and some scripts call `which`.
PRELUDE = f"""
mountpoint -q /run/cgroup2 || mount --mkdir -t cgroup2 none /run/cgroup2
for veth in /sys/class/net/veth*; do test ! -e $veth || ip link delete ${{veth##*/}}; done
ip link set lo up
export KSFT_MACHINE_SLOW=yes PATH=$PATH:{TESTS}/bin"""

SCRIPTS = {
    "bridge": [
        "forwarding/bridge_vlan_aware.sh",
        "forwarding/bridge_vlan_unaware.sh",
        "forwarding/bridge_sticky_fdb.sh",
        "forwarding/bridge_fdb_learning_limit.sh",
        "forwarding/bridge_locked_port.sh",
        "forwarding/bridge_port_isolation.sh",
    ],
    "vlan": ["forwarding/router_bridge_vlan_upper.sh", "forwarding/router_vid_1.sh"],
    "carrier": ["fib_tests.sh -t 'unregister down carrier'", "arp_ndisc_evict_nocarrier.sh"],
    "netns": ["netns-name.sh", "netns-sysctl.sh"],
    "veth": ["veth.sh"],
    "conntrack": ["netfilter/conntrack_vrf.sh", "netfilter/conntrack_icmp_related.sh"],
    "udp": ["udpgso.sh", "sk_so_peek_off"],
}


def guard_for(area: str, script: str) -> Guard:
    folder, _, command = script.rpartition("/")
    name = f"{area}_{re.split(r'[. ]', command)[0].replace('-', '_')}"

    def guard(nodes: Nodes) -> None:
        dut = nodes["dut"]
        # Some scripts expect the initial namespace.
        output, _, status = dut.run_outside(
            f"{PRELUDE}; cd {TESTS}/{folder};"
            # Not through the pipe, which a script's leftover process would keep open.
            f"status=0; ./{command} >/tmp/output 2>&1 || status=$?;"
            'cat /tmp/output; printf "\\n$status"'
        ).rpartition("\n")
        outcomes = selftests.parse(output, int(status))
        dut.save(f"{name}.log", output)
        dut.save(f"{name}.json", json.dumps(outcomes, indent=1))
        print(f"{name}: {dict(Counter(outcomes.values()))}", flush=True)
        assert selftests.passes(outcomes), f"no subtest passed:\n{output}"
        if dut.succeeds(f"test -L {STOCK}"):
            worse = selftests.regressions(json.loads(dut.run(f"cat {STOCK}/{name}.json")), outcomes)
            assert not worse, "\n".join([*worse, output])

    guard.__name__ = name
    return guard


for area, scripts in SCRIPTS.items():
    for script in scripts:
        checks.guard(guard_for(area, script))
