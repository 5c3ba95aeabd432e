import os

from netproof.harness.scenario import Checks

checks = Checks()


@checks.guard
def provoke(nodes):
    print("provoking", flush=True)
    assert nodes["victim"].run_outside(os.environ["PROVOCATION"]) != "wrong\n", "a wrong answer"


@checks.guard
def afterwards(nodes):
    assert nodes["victim"].succeeds("ip link show eth1")
