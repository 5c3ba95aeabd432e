import time
from unittest.mock import Mock

import pytest

from netproof.errors import NetproofError
from netproof.harness import accelerator, boot
from netproof.harness.claims import claimed_proofs
from netproof.harness.scenario import Checks

INIT = "[    1.000000] Run /init as init process"
STALL = "[   21.000000] rcu: INFO: rcu_preempt detected stalls on CPUs/tasks:"
HUNG = "[  243.319501] INFO: task swapper/0:1 blocked for more than 120 seconds."
LOCKUP = "[   26.000000] watchdog: BUG: soft lockup - CPU#0 stuck for 22s! [swapper/0:1]"
BUG = "[    0.500000] BUG: kernel NULL pointer dereference, address: 0000000000000000"
WARN = "[    0.500000] WARNING: CPU: 0 PID: 1 at init/main.c:1 f+0x1/0x2"
ABORT = "qemu-system-x86_64: system/physmem.c:2671: iotlb_to_section: Assertion `a < b' failed."
FAST_CLOCK = "[    0.040000] tsc: PIT calibration deviates from HPET: 186459 2793453"
REFUSAL = "qemu-system-x86_64: -m 0: invalid RAM size"


class ScriptedMachine:
    """Each boot prints a console log; all that do not end at INIT then hang, unless QEMU ends."""

    name = "node"

    def __init__(self, *consoles):
        self.consoles = list(consoles)
        self.starts = 0

    def start(self):
        self.starts += 1

    def get_console_log(self):
        return self.consoles[self.starts - 1]

    def connect(self):
        if "qemu-system" in self.get_console_log():
            raise NetproofError(f"QEMU ended, with this on the console of node: {self.consoles}")
        if not self.get_console_log().endswith(INIT):
            time.sleep(60)

    def execute(self, command, timeout):
        return 0, ""

    def crash(self):
        pass


@pytest.mark.parametrize(
    ("console", "recorded"),
    [
        (STALL, "RCU stall"),
        (HUNG, "hung task"),
        (LOCKUP, "soft lockup"),
        ("silence", "timeout"),
        (ABORT, "QEMU ended"),
    ],
)
def test_one_stall_or_abort_before_init_is_retried_and_recorded(console, recorded):
    (stall,) = boot.boot(ScriptedMachine(console, INIT), 1)["stalls"]
    assert recorded in stall


@pytest.mark.parametrize(
    ("consoles", "starts"),
    [
        pytest.param([STALL, STALL, INIT], 2, id="second stall"),
        pytest.param([f"{INIT}\n{STALL}", INIT], 1, id="stall after init"),
        pytest.param([HUNG, LOCKUP, INIT], 2, id="second stall of another kind"),
        pytest.param([f"{INIT}\n{HUNG}", INIT], 1, id="hung task after init"),
        pytest.param([f"{INIT}\n{LOCKUP}", INIT], 1, id="soft lockup after init"),
        pytest.param([WARN, INIT], 1, id="warning"),
        pytest.param([f"{BUG}\n{HUNG}", INIT], 1, id="stall after a bug"),
        pytest.param([ABORT, ABORT, INIT], 2, id="second abort"),
        pytest.param([f"{INIT}\n{ABORT}", INIT], 1, id="abort after init"),
        pytest.param([f"{WARN}\n{ABORT}", INIT], 1, id="abort after a warning"),
        pytest.param([REFUSAL, INIT], 1, id="refused option"),
    ],
)
def test_nothing_else_is_retried(consoles, starts):
    machine = ScriptedMachine(*consoles)
    with pytest.raises(NetproofError, match="on the console of node"):
        boot.boot(machine, 30)
    assert machine.starts == starts


def test_a_guest_with_a_wrong_clock_is_booted_again_a_few_times():
    wrong = f"{FAST_CLOCK}\n{INIT}"
    stalls = boot.boot(ScriptedMachine(wrong, f"{wrong}\n{STALL}", STALL, wrong, INIT), 30)[
        "stalls"
    ]
    assert ["misjudged" in each for each in stalls] == [True, False, False, True]
    machine = ScriptedMachine(*[wrong] * 9)
    with pytest.raises(NetproofError, match="misjudged the rate of its clock"):
        boot.boot(machine, 30)
    assert machine.starts == 5


def test_the_nixos_drivers_shorter_deadline_does_not_end_a_boot():
    machine = ScriptedMachine(INIT)
    machine.connect = Mock(side_effect=[RuntimeError("Shell did not start in time"), None])
    assert boot.boot(machine, 30)["stalls"] == []
    assert machine.connect.call_count == 2


@pytest.mark.parametrize(
    ("device", "qemu_does", "expected"),
    [
        ("/dev/null", "echo VFS: Unable to mount root fs", "kvm"),
        ("/dev/null", "exit 1", "tcg"),
        ("/absent", "echo VFS: Unable to mount root fs", "tcg"),
    ],
)
def test_kvm_is_chosen_only_after_a_trial_boot(tmp_path, monkeypatch, device, qemu_does, expected):
    monkeypatch.delenv(accelerator.ACCELERATOR, raising=False)
    qemu = tmp_path / "qemu"
    qemu.write_text(f"#!/bin/sh\n{qemu_does}\n")
    qemu.chmod(0o755)
    assert accelerator.choose(str(qemu), "image", device).name == expected


def test_a_guest_that_sees_a_hypervisor_is_refused():
    machine = ScriptedMachine(INIT)
    machine.execute = Mock(return_value=(0, "flags\t\t: fpu cx16 lahf_lm\n"))
    boot.confirm_queued_spinlock(machine)
    machine.execute = Mock(return_value=(0, "flags\t\t: fpu cx16 hypervisor lahf_lm\n"))
    with pytest.raises(NetproofError, match="spinlocks do not queue"):
        boot.confirm_queued_spinlock(machine)


def test_a_patch_must_name_a_real_proof():
    checks = Checks()

    @checks.proof
    def real(nodes, patched): ...

    def plan(*proofs, kind="patches"):
        kernel = {"patches": [], "upstream": []} | {kind: [{"name": "p", "proofs": proofs}]}
        return {"scenario": "ours", "kernel": kernel}

    assert claimed_proofs(plan("ours:real", kind="upstream"), checks) == {"real"}
    assert claimed_proofs(plan("ours:real", "other:unknown"), checks) == {"real"}
    with pytest.raises(NetproofError, match="patch p names typo, but the proofs of ours are: real"):
        claimed_proofs(plan("ours:typo"), checks)
