import json
import os
import shlex
from unittest.mock import Mock

import pytest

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
    monkeypatch.setattr(run, "load_checks", lambda _: checks)
    locks = [tmp_path / "gate", tmp_path / "share"]
    for lock in locks:
        lock.touch()
    plan |= {"request": request, "memory_mib": 1, "locks": list(map(str, locks))}
    (tmp_path / "plan").write_text(json.dumps(plan))
    machine = EchoMachine("dut")
    machine.leaks = leaks
    run.run_scenario(tmp_path / "plan", [machine], tmp_path)


def test_an_unclaimed_cure_passes_only_on_request(plan, tmp_path, monkeypatch, capsys):
    run_proof(plan, tmp_path, monkeypatch, claimed=False, truth=True, other_half=True)
    assert "the symptom is cured" in capsys.readouterr().out
    with pytest.raises(NetproofError, match="failed: proof"):
        run_proof(plan, tmp_path, monkeypatch, claimed=False, truth=True)


ABLATION = {"other_half": True, "must_fail": r"failed: proof \(the symptom is back\)"}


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


@pytest.mark.parametrize(
    ("has_modules", "lacking"),
    [(True, ["CONFIG_A=y", "CONFIG_D=m"]), (False, ["CONFIG_A=y", "CONFIG_B=y", "CONFIG_D=y"])],
)
def test_missing_symbols_are_named(has_modules, lacking):
    needs = "# why\nCONFIG_A=y\nCONFIG_B=m\nCONFIG_C=m\nCONFIG_D=m\n"
    config = "CONFIG_A=m\nCONFIG_B=m\nCONFIG_C=y\n# CONFIG_D is not set\n"
    assert kernel_config.missing(needs, config, has_modules=has_modules) == lacking
