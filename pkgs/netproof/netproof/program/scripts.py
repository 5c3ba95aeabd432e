"""A user's script or a selftest, as a command was given it."""

from dataclasses import dataclass
from pathlib import Path

from netproof.contract.request import Clock, Request, Script


@dataclass(frozen=True)
class ScriptTest:
    script: Script
    has_peer: bool = False
    clock: Clock = "wall"
    # The host's folder that it sees.
    share: Path | None = None

    @property
    def topology(self) -> str:
        return topology_name(has_peer=self.has_peer)

    @property
    def request(self) -> Request:
        return Request(script=self.script, clock=self.clock, share="copy" if self.share else "none")


def topology_name(*, has_peer: bool) -> str:
    """See nixos-tests/lib/runs.nix."""
    return "two-nodes" if has_peer else "one-node"
