"""Runs a user's script or a selftest, and records how it ended."""

import shlex
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

from netproof.contract.driver import ERRORS_FILE, OUTPUT_FILE
from netproof.contract.request import Request, Script
from netproof.errors import NetproofError
from netproof.harness import figures, profiling
from netproof.harness.failure import RunFailedError
from netproof.harness.guests import Guests
from netproof.harness.stage import Stage, staged
from netproof.linux import selftests
from netproof.results import ScriptRun

MOST_OUTPUT_MIB = 16
MOST_CONSOLE_MIB = 1
STEP = "script"
MISSING_MODULES = "/run/netproof-missing-modules"


def run_script(guests: Guests, request: Request, *, is_measuring: bool) -> None:
    script = request["script"]
    guests.is_solo = request.get("clock") == "instructions"
    logs = {"output": guests.out_dir / OUTPUT_FILE}
    if script["keeps_errors_apart"]:
        logs["errors"] = guests.out_dir / ERRORS_FILE
    with (
        tempfile.TemporaryDirectory() as links,
        staged(guests, request, {script["node"]: _ports(logs, Path(links))}) as stages,
    ):
        stage = stages[script["node"]]
        with guests.step("preparing the script"):
            _prepare(guests, stages, script)
        ended = guests.record["script"] = ScriptRun(status=None, ending="", missing_modules=[])
        started = time.monotonic()
        profile = profiling.profiled(guests, stage.node, STEP)
        try:
            with profile if request.get("profile") else nullcontext():
                ended["status"] = status = _run_watched(guests, stage, script, logs)
            ended["part_of_limit"] = (time.monotonic() - started) / _limit_of(guests, script)
            with guests.step("asking for missing modules"):
                for node in guests.nodes.values():
                    ended["missing_modules"] += node.run_outside(f"cat {MISSING_MODULES}").split()
            guests.require_no_leaks()
        except RunFailedError as error:
            ended["status"] = None
            ended["ending"] = str(error).splitlines()[0].removesuffix(":")
            raise
        else:
            ended["ending"] = f"exit status {status}"
        finally:
            output = logs["output"].read_text(errors="replace")
            if not is_measuring:
                guests.record["checks"] = _outcomes(script, output, ended["status"])
            guests.save()
    if status != 0:
        raise RunFailedError("assertion", f"{script['name']} ends with exit status {status}", STEP)
    # A shell passes its output on, and a selftest knows nothing of our figures.
    if not (script["keeps_errors_apart"] or script["has_subtests"]):
        for figure in figures.parse(output):
            guests.add_measurement(figure, STEP)


def _outcomes(script: Script, output: str, status: int | None) -> dict[str, selftests.Outcome]:
    if script["has_subtests"]:
        return selftests.parse(output, status)
    return {selftests.EXIT_STATUS: "passed" if status == 0 else "failed"}


def _ports(logs: dict[str, Path], links: Path) -> str:
    """QEMU writes the logs, so they outlast the guest. Its options cannot hold every path."""
    options = "-device virtio-serial-pci,id=logs"
    for name, log in logs.items():
        (links / name).symlink_to(log.resolve())
        options += f" -chardev file,id={name},path={links / name}"
        options += f" -device virtserialport,bus=logs.0,chardev={name},name={name}"
    return options


def _prepare(guests: Guests, stages: dict[str, Stage], script: Script) -> None:
    for stage in stages.values():
        # So that no script can hide a report of the kernel's by lowering the console's level.
        stage.node.run_outside(
            "echo Y >/sys/module/printk/parameters/ignore_loglevel;"
            + shlex.join(stage.tool("note-missing-modules", MISSING_MODULES))
        )
        if "file" in script:
            stage.run(["install", "-T", script["file"], script["command"][-1]], script["folder"])
        if guests.is_solo:
            stage.run(stage.tool("into-memory", script["command"][-1]), script["folder"])


def _limit_of(guests: Guests, script: Script) -> int:
    return script["seconds"] * guests.plan["slowdown"]


def _run_watched(guests: Guests, stage: Stage, script: Script, logs: dict[str, Path]) -> int:
    name = script["name"]

    def flood() -> RunFailedError | None:
        if sum(log.stat().st_size for log in logs.values()) > MOST_OUTPUT_MIB << 20:
            return RunFailedError("flood", f"{name} printed over {MOST_OUTPUT_MIB} MiB")
        if guests.console_size() > MOST_CONSOLE_MIB << 20:
            return RunFailedError("flood", f"the console got over {MOST_CONSOLE_MIB} MiB")
        return None

    seconds = _limit_of(guests, script)
    command = stage.tool("run", list(logs)[-1], *stage.beside_the_nics(script["command"]))
    guests.log(f"running it, for at most {seconds} s")
    try:
        with guests.step(name, seconds, flood):
            return int(stage.run(command, script["folder"]))
    except RunFailedError:
        raise
    except Exception as error:
        # Each driver has its own way to fail once QEMU is gone.
        if stopped := guests.stopped():
            raise RunFailedError("reboot", f"{stopped[0]} rebooted or powered off") from error
        raise NetproofError(f"{name} could not be run: {error}") from error
