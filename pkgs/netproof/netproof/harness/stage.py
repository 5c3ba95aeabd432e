"""Where a user's script or shell runs. nixos-tests/lib/stage holds the guest's side."""

import os
import shlex
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from netproof.contract.driver import SHARE, SHARED_FOLDER
from netproof.contract.request import Request
from netproof.harness.guests import Guests
from netproof.harness.node import NAMESPACE, Node


class Stage:
    def __init__(self, guests: Guests, node: Node, share: str) -> None:
        self.node = node
        self._tools = guests.plan["stage"]
        self._is_bare = guests.plan["is_bare"]
        make = shlex.join(self.tool("make", share))
        self._holder = node.run_outside(f"unshare --mount --propagation private {make}").strip()
        if self._is_bare:
            names = list(guests.nodes)
            number = [str(names.index(node.name) + 1)] if len(names) > 1 else []
            self.run(self.tool("free-nics", NAMESPACE, *number))

    def tool(self, name: str, *arguments: str) -> list[str]:
        return ["bash", f"{self._tools}/{name}.sh", *arguments]

    def entering(self, command: list[str], folder: str = SHARED_FOLDER) -> str:
        """Return a shell command that runs `command` here."""
        enter = ["nsenter", "--target", self._holder, "--mount", f"--wdns={folder}"]
        return f'HOME=/root PATH="/usr/local/bin:$PATH" {shlex.join(enter + command)}'

    def beside_the_nics(self, command: list[str]) -> list[str]:
        return command if self._is_bare else ["ip", "netns", "exec", NAMESPACE, *command]

    def run(self, command: list[str], folder: str = SHARED_FOLDER) -> str:
        return self.node.run_outside(self.entering(command, folder))


@contextmanager
def staged(guests: Guests, request: Request, options: dict[str, str]) -> Iterator[dict[str, Stage]]:
    """Boot the guests, some with more arguments for QEMU, and make a stage on each."""
    share = request.get("share", "none")
    with tempfile.TemporaryDirectory() as folder:
        if share != "none":
            # QEMU's options cannot hold every name that a folder can have.
            (link := Path(folder, "share")).symlink_to(os.environ[SHARE])
            export = f"-virtfs local,path={link},mount_tag=user,security_model=none,multidevs=remap"
            export += ",readonly=on" if share == "copy" else ""
            options = {name: f"{options.get(name, '')} {export}" for name in guests.nodes}
        guests.start(options)
        with guests.step("making the root writable"):
            stages = {name: Stage(guests, node, share) for name, node in guests.nodes.items()}
        yield stages
