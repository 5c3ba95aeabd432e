import json
import os
import re
import shlex
import time
from contextlib import nullcontext
from unittest.mock import Mock

import pytest

from netproof.contract.outcome import read_outcome
from netproof.errors import NetproofError
from netproof.harness import accelerator, checking, guests, kernel_config, measuring, run
from netproof.harness.scenario import Benchmarks, Checks, require
from netproof.results import counts, curve, durations


class EchoMachine:
    """Answers every command, and shows it on its console."""

    def __init__(self, name):
        self.name = name
        self.options = None
        self.console = ""
        self.leaks = ""

    def start(self):
        self.options, self.console = os.environ["QEMU_OPTS"], ""

    def connect(self):
        pass

    def execute(self, command, timeout):
        self.console += " ".join(shlex.split(command)) + "\n"
        if "kmemleak" in command:
            return 0, self.leaks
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
    monkeypatch.setattr(guests.build_id, "from_image", Mock(return_value="id"))
    monkeypatch.setattr(guests.boot, "confirm_kernel", Mock())
    monkeypatch.setattr(kernel_config, "require_symbols", Mock())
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
    def measure(benchmarks, machines, **request):
        measuring.measure(guests.Guests(plan, machines, tmp_path), benchmarks, request)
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
    checking.check(guests.Guests(plan, [EchoMachine("dut")], tmp_path), checks, {})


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


@pytest.mark.parametrize(
    ("request_", "seen"),
    [
        ({}, {"quick": 100, "slow": 100}),
        ({"brief": True}, {"quick": 10}),
        ({"brief": True, "sizes": {"things": 7}}, {"quick": 7}),
        ({"brief": True, "steps": ["slow"]}, {"slow": 10}),
        ({"clock": "instructions"}, {"slow": 100}),
    ],
)
def test_a_request_chooses_steps_and_sizes(measure, request_, seen):
    benchmarks = Benchmarks()
    things = benchmarks.size("things", 100, brief=10)

    @benchmarks.add
    def quick(nodes):
        yield counts("quick", "things", [things.value])

    benchmarks.use_instruction_clock("dut")

    @benchmarks.long
    @benchmarks.add
    def slow(nodes):
        yield counts("slow", "things", [things.value])
        yield curve("growth", "x", "y", [(1, 2)])

    record = measure(benchmarks, [EchoMachine("dut"), EchoMachine("peer")], **request_)
    assert {each["name"]: each["samples"][0] for each in record["measurements"]} == seen
    assert len(record["curves"]) == ("slow" in seen)
    assert len(record["boots"]) == 2 * ("quick" in seen) + ("slow" in seen)


def run_proof(plan, tmp_path, monkeypatch, *, claimed, truth, leaks="", **request):
    """`truth` is whether the kernel has the cure, or None if the proof cannot tell."""
    checks = Checks()

    @checks.proof
    def proof(nodes, patched):
        assert patched == truth

    if claimed:
        plan["kernel"]["patches"] = [{"name": "cure", "proofs": ["test:proof"], "breaks": []}]
    machine = EchoMachine("dut")
    machine.leaks = leaks
    run_checks(plan, tmp_path, monkeypatch, checks, machine, **request)


def run_checks(plan, tmp_path, monkeypatch, checks, machine, **request):
    monkeypatch.setattr(run, "load_checks", lambda _: checks)
    locks = [tmp_path / "gate", tmp_path / "share"]
    for lock in locks:
        lock.touch()
    plan |= {"request": request, "memory_mib": 1, "locks": list(map(str, locks))}
    (tmp_path / "plan").write_text(json.dumps(plan))
    run.run_scenario(tmp_path / "plan", [machine], tmp_path)


def test_an_unclaimed_cure_passes_only_on_request(plan, tmp_path, monkeypatch, capsys):
    run_proof(plan, tmp_path, monkeypatch, claimed=False, truth=True, other_half=True)
    assert "the symptom is cured" in capsys.readouterr().out
    with pytest.raises(NetproofError, match="failed: proof"):
        run_proof(plan, tmp_path, monkeypatch, claimed=False, truth=True)


ABLATION = {"other_half": True, "must_fail": {"ending": "symptom", "step": "proof"}}


def test_an_ablation_passes_when_the_symptom_is_back(plan, tmp_path, monkeypatch, capsys):
    run_proof(plan, tmp_path, monkeypatch, claimed=True, truth=False, **ABLATION)
    assert "as it must" in capsys.readouterr().out


@pytest.mark.parametrize(("truth", "error"), [(True, "must fail with"), (None, "failed: proof$")])
def test_an_ablation_fails_otherwise(plan, tmp_path, monkeypatch, truth, error):
    with pytest.raises(NetproofError, match=error):
        run_proof(plan, tmp_path, monkeypatch, claimed=True, truth=truth, **ABLATION)


def test_a_leak_fails_the_run(plan, tmp_path, monkeypatch):
    plan["finds_leaks"] = True
    run_proof(plan, tmp_path, monkeypatch, claimed=False, truth=False)
    with pytest.raises(NetproofError, match="leak on dut:\nunreferenced object"):
        run_proof(
            plan, tmp_path, monkeypatch, claimed=False, truth=False, leaks="unreferenced object"
        )
    assert read_outcome(tmp_path)["ending"] == "leak"


WARN = "[    0.500000] WARNING: CPU: 0 PID: 1 at init/main.c:1 f+0x1/0x2"
PANIC = "[    0.500000] Kernel panic - not syncing"


@pytest.mark.parametrize(
    ("action", "ending"),
    [
        (lambda _: None, "passed"),
        (lambda _: require(False, "wrong"), "assertion"),
        (lambda node: node.run_outside(WARN), "kernel fault"),
        (lambda node: node.run_outside(PANIC), "kernel fault"),
        (lambda _: time.sleep(60), "hang"),
        (lambda _: 1 / 0, "error"),
    ],
)
def test_the_outcome_says_how_and_where_a_run_ended(plan, tmp_path, monkeypatch, action, ending):
    checks = Checks()
    checks.guard(Mock(__name__="first"))
    checks.guard(Mock(side_effect=lambda nodes: action(nodes["dut"]), __name__="second"))
    plan["step_seconds"] = 1 if ending == "hang" else 60
    with nullcontext() if ending == "passed" else pytest.raises((NetproofError, ArithmeticError)):
        run_checks(plan, tmp_path, monkeypatch, checks, EchoMachine("dut"))
    outcome = read_outcome(tmp_path)
    assert outcome["ending"] == ending
    assert outcome["step"] == (None if ending == "passed" else "second")


@pytest.mark.parametrize(("line", "ending"), [(PANIC, "no boot"), (WARN, "kernel fault")])
def test_a_report_during_the_boot_is_a_fault_unless_it_is_a_panic(
    plan, tmp_path, monkeypatch, line, ending
):
    checks, machine = Checks(), EchoMachine("dut")
    checks.guard(Mock(__name__="never"))
    machine.connect = lambda: machine.execute(line, None)
    with pytest.raises(NetproofError):
        run_checks(plan, tmp_path, monkeypatch, checks, machine)
    assert read_outcome(tmp_path)["ending"] == ending


@pytest.mark.parametrize(
    "wrong", [{"ending": "leak"}, {"step": "another"}, {"report": "lockdep"}, {}]
)
def test_a_run_must_fail_in_just_the_expected_way(plan, tmp_path, monkeypatch, wrong):
    checks = Checks()
    checks.guard(Mock(side_effect=lambda nodes: nodes["dut"].run_outside(WARN), __name__="warns"))
    expected = {"ending": "kernel fault", "step": "warns", "report": "init/main"} | wrong
    with pytest.raises(NetproofError) if wrong else nullcontext():
        run_checks(plan, tmp_path, monkeypatch, checks, EchoMachine("dut"), must_fail=expected)


def test_a_failed_step_is_undone_from_last_to_first_before_the_next(plan, tmp_path, monkeypatch):
    checks, machine = Checks(), EchoMachine("dut")

    @checks.guard
    def fails(nodes):
        nodes["dut"].run("make-a", undo="remove-a")
        nodes["dut"].run("make-b", undo="remove-b")
        raise AssertionError

    @checks.guard
    def follows(nodes):
        nodes["dut"].run("make-c")

    with pytest.raises(NetproofError, match=r"failed: fails$"):
        run_checks(plan, tmp_path, monkeypatch, checks, machine)
    commands = re.findall(r"(?:make|remove)-\w", machine.console)
    assert commands == ["make-a", "make-b", "remove-b", "remove-a", "make-c"]


def test_reversed_steps_keep_their_clocks(measure):
    benchmarks = Benchmarks()
    for name in "abcd":
        if name == "c":
            benchmarks.use_instruction_clock("dut")
        benchmarks.add(Mock(return_value=[durations(name, [1])], __name__=name))
    measured = measure(benchmarks, [EchoMachine("dut")], reverse=True)["measurements"]
    assert [each["name"] + each["clock"][0] for each in measured] == ["bw", "aw", "di", "ci"]


@pytest.mark.parametrize(
    ("has_modules", "lacking"),
    [(True, ["CONFIG_A=y", "CONFIG_D=m"]), (False, ["CONFIG_A=y", "CONFIG_B=y", "CONFIG_D=y"])],
)
def test_missing_symbols_are_named(has_modules, lacking):
    needs = "# why\nCONFIG_A=y\nCONFIG_B=m\nCONFIG_C=m\nCONFIG_D=m\n"
    config = "CONFIG_A=m\nCONFIG_B=m\nCONFIG_C=y\n# CONFIG_D is not set\n"
    assert kernel_config.missing(needs, config, has_modules=has_modules) == lacking
