import json
import os
import shlex
from unittest.mock import Mock

import pytest

from netproof.errors import NetproofError
from netproof.harness import accelerator, run
from netproof.harness.scenario import Benchmarks, Checks, require
from netproof.results import counts, durations


class EchoMachine:
    """Answers every command, and shows it on its console."""

    def __init__(self, name):
        self.name = name
        self.options = None
        self.console = ""

    def start(self):
        self.options, self.console = os.environ["QEMU_OPTS"], ""

    def connect(self):
        pass

    def execute(self, command, timeout):
        self.console += " ".join(shlex.split(command)) + "\n"
        return 0, "[]" if "ip -json link" in command else "6.12 tsc"

    def send_monitor_command(self, command):
        return ""

    def get_console_log(self):
        return self.console

    def crash(self):
        self.options = None


@pytest.fixture
def plan(monkeypatch):
    monkeypatch.setenv("QEMU_OPTS", "-users-own")
    monkeypatch.setenv("NETPROOF_ACCELERATOR", "tcg")
    monkeypatch.setattr(run.build_id, "from_image", Mock(return_value="id"))
    monkeypatch.setattr(run.boot, "confirm_kernel", Mock())
    return {
        "scenario": "test",
        "folder": "",
        "kernel": {
            "variant": "stock",
            "image": __file__,
            "vmlinux": "",
            "patches": [],
            "upstream": [],
        },
        "nics": {"dut": [], "peer": []},
        "qemu": "",
        "settle": "true",
        "boot_seconds": 5,
        "step_seconds": 5,
    }


@pytest.fixture
def measure(plan, tmp_path):
    def measure(benchmarks, machines):
        run._Session(plan, machines, tmp_path).measure(benchmarks)
        return json.loads((tmp_path / "run.json").read_text())

    return measure


def test_later_steps_run_alone_and_are_labelled(measure):
    dut, peer = EchoMachine("dut"), EchoMachine("peer")
    benchmarks, seen = Benchmarks(), []

    @benchmarks.add
    def together(nodes):
        seen.append((list(nodes), "-icount" in dut.options, peer.options is None))
        yield durations("wait", [1])

    benchmarks.use_instruction_clock("dut")

    @benchmarks.add
    def alone(nodes):
        seen.append((list(nodes), "-icount" in dut.options, peer.options is None))
        yield durations("cost", [1])
        yield counts("walks", "calls", [1])

    record = measure(benchmarks, [dut, peer])
    assert seen == [(["dut", "peer"], False, False), (["dut"], True, True)]
    assert dut.options.count("-users-own") == dut.options.count("-machine") == 1
    assert [each["clock"] for each in record["measurements"]] == ["wall", "instructions", "none"]


def test_an_unknown_node_is_refused_before_any_boot(measure):
    dut, benchmarks = EchoMachine("dut"), Benchmarks()
    benchmarks.use_instruction_clock("typo")
    with pytest.raises(NetproofError, match="typo, but the nodes are: dut"):
        measure(benchmarks, [dut])
    assert dut.options is None


def test_the_clock_can_be_changed_only_once():
    benchmarks = Benchmarks()
    benchmarks.use_instruction_clock("dut")
    with pytest.raises(NetproofError, match="already in use"):
        benchmarks.use_instruction_clock("peer")


def check_with_control(plan, tmp_path, guard, name="guard"):
    patch = {"name": "control", "proofs": [], "breaks": [f"test:{name}", "other:guard"]}
    plan["kernel"] |= {"variant": "controls", "patches": [patch]}
    checks = Checks()
    checks.guard(guard)
    checks.guard(Mock(side_effect=RuntimeError, __name__="not_named_by_a_control"))
    run._Session(plan, [EchoMachine("dut")], tmp_path).check(checks)


def test_a_guard_that_catches_its_control_passes(plan, tmp_path, capsys):
    def guard(nodes):
        require(False, "the lock is back")

    check_with_control(plan, tmp_path, guard)
    assert "caught: the lock is back" in capsys.readouterr().out


@pytest.mark.parametrize("ending", [None, AssertionError("the probe did not attach")])
def test_a_guard_that_misses_its_control_fails(plan, tmp_path, ending):
    with pytest.raises(NetproofError, match="failed: guard"):
        check_with_control(plan, tmp_path, Mock(side_effect=ending, __name__="guard"))


def test_a_control_must_name_a_guard(plan, tmp_path):
    with pytest.raises(NetproofError, match="names typo, but the guards of test are: guard"):
        check_with_control(plan, tmp_path, Mock(__name__="guard"), "typo")


def test_controls_measure_only_what_asks_for_them(plan, measure):
    plan["kernel"]["variant"] = "controls"
    benchmarks = Benchmarks()
    benchmarks.use_instruction_clock("dut")
    benchmarks.add(Mock(return_value=[durations("plain", [1])], __name__="plain"))
    benchmarks.add_with_control(Mock(return_value=[durations("locks", [1])], __name__="locks"))
    (measured,) = measure(benchmarks, [EchoMachine("dut")])["measurements"]
    assert (measured["name"], measured["clock"]) == ("locks", "instructions")


def test_only_a_scaled_node_grows_with_the_host(measure, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(6)))
    dut, peer, benchmarks, seen = EchoMachine("dut"), EchoMachine("peer"), Benchmarks(), []

    def together(nodes):
        seen.append(("-smp 4" in dut.options, "-smp" in peer.options))
        return []

    benchmarks.scale_with_host("dut")
    benchmarks.add(together)
    measure(benchmarks, [dut, peer])
    assert seen == [(True, False)]
    assert [accelerator.spare_cores(cores) for cores in (1, 4, 5, 9, 64)] == [2, 2, 4, 8, 8]
