"""`netproof shell`: boot a guest or a scenario's topology, and hand it over."""

import json
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from netproof.cli import change, flags
from netproof.contract.driver import ERRORS_FILE, OUTPUT_FILE
from netproof.contract.outcome import read_outcome
from netproof.contract.request import Request
from netproof.errors import NetproofError
from netproof.program import drivers, terminal
from netproof.program.drivers import Driver
from netproof.program.experiment import new_folder
from netproof.program.manifest import require_known
from netproof.program.processes import say
from netproof.program.relay import relayed
from netproof.program.scripts import ScriptTest, topology_name
from netproof.report import stored
from netproof.results import RUN_FILE, Run
from netproof.trial import scripts
from netproof.trial.files import STANDARD_INPUT
from netproof.trial.kernel import prepared

PURPOSE = "open a shell in a guest, or run a piped script there"
PIPED_SECONDS = 900
# For a piped script that did not get to its own exit status.
CUT_SHORT = 125


def add_flags(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "scenario", nargs="?", metavar="SCENARIO", help="whose topology to boot (default: one node)"
    )
    change.add_flags(command)
    add("--kernel", help="stock, patched (the default) or debug")
    add("--peer", action="store_true", help="without a scenario, boot a second node")
    add("--node", metavar="NAME", help="where the first shell opens (default: dut)")
    add("--share", type=Path, metavar="DIR", help="show this folder at /share, to read and write")
    add("--gdb", action="store_true", help="give each node a gdb stub")
    flags.add_timeout(command, f"{PIPED_SECONDS}; a terminal has no limit")
    flags.add_source(command)


def run(options: Namespace) -> int:
    manifest = change.manifest_of(options)
    scenario = change.take_name(options, "scenario", options.scenario, manifest["scenarios"])
    require_known("kernel", [options.kernel or "patched"], ["stock", "patched", "debug"])
    trial = change.trial_of(options, options.kernel, is_wide=scenario is None)
    if STANDARD_INPUT in options.patches + options.config:
        raise NetproofError("standard input is the shell's; give your change as a file")
    if options.share and not options.share.is_dir():
        raise NetproofError(f"--share takes a folder, and {options.share} is none")
    if options.peer and scenario:
        raise NetproofError(f"{scenario} has nodes of its own; leave out --peer")
    nodes = manifest["nodes"][scenario] if scenario else ["dut", "peer"][: 1 + options.peer]
    node = options.node or ("dut" if "dut" in nodes else nodes[0])
    require_known("node", [node], nodes)
    piped = None if sys.stdin.isatty() else scripts.read(STANDARD_INPUT)
    if piped and options.gdb:
        raise NetproofError("--gdb needs a terminal, but a script is piped in")
    if piped and piped.wishes and scenario:
        raise NetproofError("a script that asks for a peer or a clock runs without a scenario")

    with prepared(manifest, trial) as ready:
        nix = ready.nix
    test = piped and piped.as_test(nix, options.timeout or PIPED_SECONDS)
    topology = scenario or topology_name(has_peer=options.peer or bool(test and test.has_peer))
    driver = replace(nix.driver(topology, trial.kernel), share=options.share)
    request = Request(share="writable" if options.share else "none", gdb=options.gdb)
    with tempfile.TemporaryDirectory(prefix="netproof-") as folder:
        if test:
            return _run_piped(driver, test, node, request, Path(folder))
        for name in nodes if options.gdb else []:
            symbols = nix.symbols(trial.kernel)
            say(f"to debug {name}: gdb {symbols} -ex 'target remote {folder}/{name}.gdb'")
        return _run_shells(driver, nodes, node, request, Path(folder))


def _run_piped(driver: Driver, test: ScriptTest, node: str, request: Request, folder: Path) -> int:
    script = test.script.copy()
    script["node"], script["keeps_errors_apart"] = node, True
    # The share is the user's own, so the script is not put there.
    script["command"] = [*script["command"][:-1], "/run/netproof-script"]
    request = test.request | request | Request(script=script)
    try:
        with (
            relayed(folder / OUTPUT_FILE, sys.stdout.buffer),
            relayed(folder / ERRORS_FILE, sys.stderr.buffer),
            drivers.started(driver, "script", request, folder, {}) as progress,
        ):
            list(progress)
    except drivers.RunError as error:
        if error.outcome["ending"] != "assertion":
            say(f"error: {error.outcome['message']}\nThe logs are in {_kept(folder)}")
            return CUT_SHORT
    run: Run = json.loads((folder / RUN_FILE).read_bytes())
    return run["script"]["status"] or 0


def _run_shells(driver: Driver, nodes: list[str], node: str, request: Request, folder: Path) -> int:
    status = 0
    with drivers.started(driver, "shell", request, folder, {}) as progress:
        for line in progress:
            drivers.show(line)
            if (outcome := read_outcome(folder)) and outcome["ending"] == "serving":
                break
        while node:
            say(f"a shell on {node}; exit leaves it")
            if not terminal.attach(f"{folder}/{node}.shell"):
                say(f"{node} has stopped")
                status = 1
                break
            node = _ask(nodes)
    if (outcome := read_outcome(folder)) and outcome["ending"] == "kernel fault":
        say(f"{driver.decode(outcome['message'])}\nThe logs are in {_kept(folder)}")
    return status


def _kept(folder: Path) -> Path:
    return stored.keep_logs(folder, new_folder(None))


def _ask(nodes: list[str]) -> str:
    while len(nodes) > 1:
        try:
            answer = input(f"Next node ({', '.join(nodes)}), or Enter to power off: ").strip()
        except EOFError:
            break
        if answer in ("", *nodes):
            return answer
    return ""
