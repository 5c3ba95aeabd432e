"""Every script must pass some subtest. Given stock's outcomes, it must do no worse."""

import json
import re
from collections import Counter
from pathlib import Path

from netproof.harness.scenario import Checks, Guard, Nodes
from netproof.linux import selftests

checks = Checks()

# Links that portable/nix/proofs.nix asks for.
TESTS, STOCK = "/run/selftests/tools/testing/selftests/net", "/run/stock"
# `ip vrf exec` needs cgroups outside /sys, which `ip netns exec` mounts anew.
# The forwarding scripts leave their veths behind.
PRELUDE = """
mountpoint -q /run/cgroup2 || mount --mkdir -t cgroup2 none /run/cgroup2
for veth in /sys/class/net/veth*; do test ! -e $veth || ip link delete ${veth##*/}; done
ip link set lo up
export KSFT_MACHINE_SLOW=yes"""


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


for line in Path(__file__).with_name("programs.txt").read_text().splitlines()[1:]:
    checks.guard(guard_for(*line.split(maxsplit=1)))
