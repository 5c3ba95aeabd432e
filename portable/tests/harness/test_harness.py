"""Runs the harness on a real guest. nix/harness-check.nix provides the environment."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from netproof.contract.driver import ACCELERATOR
from netproof.contract.outcome import read_outcome
from netproof.harness import accelerator

CONFIG = json.loads(Path(os.environ["DRIVER_CONFIG"]).read_text())
SCRIPT = Path(CONFIG["test_script"]).read_text()
PLAN_FILE = re.search(r'"(.*plan.json)"', SCRIPT)[1]
PLAN = json.loads(Path(PLAN_FILE).read_text())

LKDTM = "modprobe lkdtm; mount -t debugfs none /sys/kernel/debug; "
PROVOKE = "/sys/kernel/debug/provoke-crash/DIRECT"
# Longer than any test waits, so only the watchdog can end the step.
FOREVER = "sleep 100000"


@pytest.fixture
def start(tmp_path):
    runners = []

    def start(provocation, qemu_options="", **plan):
        # Locks of its own, so that no test times out while it waits for another check.
        locks = [f"{tmp_path}/script", f"{tmp_path}/config"]
        (tmp_path / "plan.json").write_text(json.dumps(PLAN | {"locks": locks} | plan))
        (tmp_path / "script").write_text(SCRIPT.replace(PLAN_FILE, f"{tmp_path}/plan.json"))
        (tmp_path / "config").write_text(json.dumps(CONFIG | {"test_script": f"{tmp_path}/script"}))
        environment = {
            "PROVOCATION": provocation,
            "QEMU_OPTS": qemu_options,
            ACCELERATOR: "tcg",
        }
        runners.append(
            subprocess.Popen(
                [os.environ["LAUNCHER"], tmp_path / "config", tmp_path],
                env=os.environ | environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                process_group=0,
            )
        )
        return runners[-1]

    yield start
    for runner in runners:
        runner.kill()


def emulators():
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if re.match(rb"\S*(qemu-system|vde_switch)", (process / "cmdline").read_bytes()):
                found.append(process)
        except OSError:
            continue
    return found


def finish(runner):
    output, _ = runner.communicate(timeout=600)
    for _ in range(100):
        if not emulators():
            return output
        time.sleep(0.1)
    pytest.fail(f"still running: {emulators()}")


def failure(runner):
    output = finish(runner)
    assert runner.returncode == 1, output
    return output


def wait_until_provoking(runner):
    assert any(line == "provoking\n" for line in runner.stdout)


def test_a_sound_guest_passes_and_is_recorded(start, tmp_path):
    runner = start("echo 'WARNING: CPU: 0 is only text'; echo 'BUG: so is this' >&2")
    output = finish(runner)
    assert runner.returncode == 0, output
    assert "accelerator: tcg" in output
    record = json.loads((tmp_path / "run.json").read_text())
    assert record["checks"] == {"provoke": "passed", "afterwards": "passed"}
    assert record["kernel"]["release"].startswith("6.12.")


def test_a_failed_assertion_fails_the_run_but_not_the_next_check(start, tmp_path):
    assert "a wrong answer" in failure(start("echo wrong"))
    record = json.loads((tmp_path / "run.json").read_text())
    assert record["checks"] == {"provoke": "failed", "afterwards": "passed"}


@pytest.mark.parametrize(
    ("provocation", "kind", "frame"),
    [
        (f"{LKDTM}echo WARNING >{PROVOKE}; {FOREVER}", "WARN", "lkdtm_WARNING"),
        (f"{LKDTM}echo WARNING >{PROVOKE}", "WARN", "lkdtm_WARNING"),
        (f"{LKDTM}echo BUG >{PROVOKE}", "BUG", "lkdtm_BUG"),
        (
            f"{LKDTM}sysctl kernel.hung_task_timeout_secs=1; echo HUNG_TASK >{PROVOKE}",
            "hung task",
            "lkdtm_HUNG_TASK",
        ),
        ("echo c >/proc/sysrq-trigger", "panic", "sysrq_handle_crash"),
    ],
    ids=["warn", "warn at the end of a step", "bug", "hung task", "panic"],
)
def test_a_kernel_fault_ends_the_run_with_its_trace(start, tmp_path, provocation, kind, frame):
    output = failure(start(provocation))
    assert f"{kind} on the console of victim" in output
    assert frame in output
    assert read_outcome(tmp_path)["ending"] == "kernel fault"
    assert "afterwards" not in output


def test_a_hang_times_out_with_the_console(start, tmp_path):
    output = failure(start(f"echo last words >&2; {FOREVER}", step_seconds=20))
    assert "timeout: provoke took more than 20 s" in output
    assert "last words" in output
    assert read_outcome(tmp_path)["ending"] == "hang"
    assert "last words" in (tmp_path / "victim.console.log").read_text()


def test_another_kernel_of_the_same_release_is_refused(start):
    kernel = PLAN["kernel"] | {"image": os.environ["OTHER_IMAGE"]}
    assert "victim runs the wrong kernel" in failure(start("true", kernel=kernel))


def test_a_backend_other_than_the_hub_is_refused(start):
    backend = "-netdev stream,id=extra,server=on,addr.type=unix,addr.path=extra"
    assert "could reach the host's network through: stream" in failure(start("true", backend))


def test_qemu_has_no_network_of_the_hosts(start):
    runner = start(FOREVER)
    wait_until_provoking(runner)
    assert len(emulators()) == 2
    for process in emulators():
        assert (process / "ns/net").readlink() != Path("/proc/self/ns/net").readlink()
        assert re.findall(r"(\w+):", (process / "net/dev").read_text()) == ["lo"]
    runner.kill()
    finish(runner)


def test_no_qemu_outlives_ctrl_c(start):
    runner = start(FOREVER)
    wait_until_provoking(runner)
    os.killpg(runner.pid, signal.SIGINT)
    assert "Traceback" not in finish(runner)
    assert runner.returncode == 130


def test_the_trial_boot_tells_a_working_kernel_from_a_dead_one(tmp_path):
    image = Path(PLAN["kernel"]["image"])
    assert accelerator.trial_boot(PLAN["qemu"], str(image), "tcg", seconds=300)
    (tmp_path / "cut").write_bytes(image.read_bytes()[:100_000])
    assert not accelerator.trial_boot(PLAN["qemu"], str(tmp_path / "cut"), "tcg", seconds=3)
