"""Runs a test script. Takes the NixOS test driver's configuration file and flags."""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

from netproof.errors import NetproofError
from netproof.harness.machine import Machine
from netproof_runner.machine import QemuMachine


@contextmanager
def hub(number: int, state_dir: Path) -> Iterator[None]:
    """A segment that floods every frame, tagged or not, to all its guests."""
    sockets = state_dir / f"vde{number}.ctl"
    command = ["vde_switch", "--hub", "--sock", str(sockets), "--dirmode", "0700"]
    # vde_switch ends when its standard input does.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as switch:
        try:
            while not (sockets / "ctl").exists():
                if switch.poll() is not None:
                    raise NetproofError(f"vde_switch ended with status {switch.returncode}")
                time.sleep(0.01)
            os.environ[f"QEMU_VDE_SOCKET_{number}"] = str(sockets)
            yield
        finally:
            switch.kill()


def run(config_file: Path, out_dir: Path) -> None:
    config = json.loads(config_file.read_text())
    with ExitStack() as stack:
        state_dir = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for number in config["vlans"]:
            stack.enter_context(hub(number, state_dir))
        machines: list[Machine] = []
        for name, vm in config["vms"].items():
            machines.append(QemuMachine(name, vm["start_script"], state_dir / f"vm-state-{name}"))
            stack.callback(machines[-1].crash)
        symbols = {"machines_qemu": machines, "driver": SimpleNamespace(out_dir=out_dir)}
        exec(Path(config["test_script"]).read_text(), symbols)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-c", "--config", type=Path, required=True)
    parser.add_argument("-o", "--output_directory", type=Path, required=True)
    options = parser.parse_args()
    # Process 1 of a namespace gets only the signals that it has a handler for.
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
    try:
        run(options.config, options.output_directory)
    except NetproofError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
