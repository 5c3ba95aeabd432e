import json
import os
import shlex
from unittest.mock import Mock

import pytest

from netproof.errors import NetproofError
from netproof.harness import run
from netproof.harness.scenario import Benchmarks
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
def measure(tmp_path, monkeypatch):
    monkeypatch.setenv("QEMU_OPTS", "-users-own")
    monkeypatch.setenv("NETPROOF_ACCELERATOR", "tcg")
    monkeypatch.setattr(run.build_id, "from_image", Mock(return_value="id"))
    monkeypatch.setattr(run.boot, "confirm_kernel", Mock())
    plan = {
        "scenario": "test",
        "folder": "",
        "kernel": {"variant": "stock", "image": __file__, "patches": []},
        "nics": {"dut": [], "peer": []},
        "qemu": "",
        "settle": "true",
        "boot_seconds": 5,
        "step_seconds": 5,
    }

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
