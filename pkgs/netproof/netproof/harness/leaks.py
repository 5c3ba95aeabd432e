"""Asks kmemleak for memory that nothing points to."""

from netproof.harness import console
from netproof.harness.failure import RunFailedError
from netproof.harness.node import Node

DEBUGFS = "/sys/kernel/debug"
# kmemleak passes over objects that are younger than 5 s, or changed since the last scan.
SCAN = f"""
mountpoint -q {DEBUGFS} || mount -t debugfs debugfs {DEBUGFS}
echo scan >{DEBUGFS}/kmemleak
sleep 6
echo scan >{DEBUGFS}/kmemleak
cat {DEBUGFS}/kmemleak
"""


def require_none(node: Node) -> None:
    """A kmemleak that is off refuses to scan, which is an error too."""
    if report := node.run_outside(SCAN):
        shown = "\n".join(report.splitlines()[: console.TRACE_LINES])
        raise RunFailedError("leak", f"kmemleak found a leak on {node.name}:\n{shown}")
