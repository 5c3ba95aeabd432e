"""The guest's end of Node.call: a server that runs each function in a fork of itself.

Starting Python and importing a scenario takes an emulated guest two seconds.
"""

import importlib
import json
import os
import shlex
import sys
from contextlib import suppress

from netproof.guest.loader import load_scenario_package

PIPES = "/run/netproof-calls"


def command_for(folder: str, module: str, function: str, arguments: str, pipes: str = PIPES) -> str:
    """Return a shell command with the call's output and status. The first starts the server."""
    # A traceback goes to the console, which Python takes for a terminal.
    start = "PYTHON_COLORS=0 " + shlex.join(["python3", "-m", __name__, folder, pipes])
    request = shlex.quote(f"{module} {function} {arguments}")
    return (
        f"cd {shlex.quote(pipes)} 2>/dev/null || {{ {start} && cd {shlex.quote(pipes)}; }};"
        f'read -r server <pid; kill -0 "$server"; printf %s {request} >request;'
        'cat output; read -r status <status; exit "$status"'
    )


def _fork_for_each_request(pipes: str) -> str:
    """Return only in a child, with its request."""
    while True:
        with open(f"{pipes}/request") as pipe:
            request = pipe.read()
        # The child meets the same error, and reports it.
        with suppress(Exception):
            importlib.import_module(request.partition(" ")[0])
        sys.stdout.flush()
        if not (child := os.fork()):
            return request
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        with open(f"{pipes}/status", "w") as pipe:
            print(status if status >= 0 else 128 - status, file=pipe)


def _call(request: str, pipes: str) -> None:
    with open(f"{pipes}/output", "w") as pipe:
        os.dup2(pipe.fileno(), sys.stdout.fileno())
    # What a call mounts ends with it.
    with suppress(PermissionError):
        os.unshare(os.CLONE_NEWNS)
    module, function, arguments = request.split(" ", 2)
    positional, named = json.loads(arguments)
    json.dump(getattr(importlib.import_module(module), function)(*positional, **named), sys.stdout)


def main() -> None:
    folder, pipes = sys.argv[1:]
    load_scenario_package(folder)
    os.mkdir(pipes)
    for name in ("request", "output", "status"):
        os.mkfifo(f"{pipes}/{name}")
    if server := os.fork():
        with open(f"{pipes}/pid", "w") as file:
            print(server, file=file)
        return
    # The caller waits for the end of standard output.
    os.dup2(2, 1)
    _call(_fork_for_each_request(pipes), pipes)


if __name__ == "__main__":
    main()
