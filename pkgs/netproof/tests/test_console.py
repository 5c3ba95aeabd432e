import pytest
from hypothesis import given
from hypothesis import strategies as st

from netproof.harness.console import find_fault, reached_init

REPORTS = [
    ("WARN", "WARNING: CPU: 1 PID: 7 at net/core/dev.c:1 f+0x1/0x2"),
    ("WARN", "WARNING: net/core/dev.c:1 at f+0x1/0x2, CPU#0: ip/7"),
    ("WARN", "RTNL: assertion failed at net/core/link_watch.c (59)"),
    ("BUG", "BUG: KASAN: slab-use-after-free in f+0x1/0x2"),
    ("BUG", "BUG: sleeping function called from invalid context at mm/slub.c:1"),
    ("soft lockup", "watchdog: BUG: soft lockup - CPU#0 stuck for 26s! [ip:7]"),
    ("BUG", "kernel BUG at lib/list_debug.c:29!"),
    ("BUG", "Oops: general protection fault, probably for non-canonical address"),
    ("lockdep report", "WARNING: possible circular locking dependency detected"),
    ("lockdep report", "WARNING: inconsistent lock state"),
    ("lockdep report", "WARNING: suspicious RCU usage"),
    ("lockdep report", "WARNING: HARDIRQ-safe -> HARDIRQ-unsafe lock order detected"),
    ("lockdep report", "WARNING: ip/7 still has locks held!"),
    ("lockdep report", "[ BUG: Invalid wait context ]"),
    ("RCU stall", "rcu: INFO: rcu_preempt self-detected stall on CPU"),
    ("RCU stall", "rcu: INFO: rcu_preempt detected stalls on CPUs/tasks:"),
    ("RCU stall", "rcu: INFO: rcu_sched detected expedited stalls on CPUs/tasks: { 1-... }"),
    ("hung task", "INFO: task kworker/u8:1:12 blocked for more than 120 seconds."),
    ("leaked device", "unregister_netdevice: waiting for eth1.7 to become free. Usage count = 2"),
    ("panic", "Kernel panic - not syncing: Attempted to kill init!"),
]
HARMLESS = [
    "[    0.000000] Kernel command line: console=ttyS0 panic=-1 debug",
    "[    0.100000] rcu: RCU calculated value of scheduler-enlistment delay is 25 jiffies.",
    "[    0.200000] printk: debug: ignoring loglevel setting.",
    "[    9.000000] systemd[1]: WARNING: CPU: 0 is hot",
    "BUG: printed by a workload",
    "",
]
harmless = st.lists(st.sampled_from(HARMLESS))


@pytest.mark.parametrize(("kind", "report"), REPORTS)
@given(before=harmless, cut_into=st.sampled_from(["", "half a line"]))
def test_a_report_is_found_with_what_follows(kind, report, before, cut_into):
    lines = [*before, f"{cut_into}[   12.345678] {report}", "[   12.345679]  frame+0x1/0x2"]
    fault = find_fault("\n".join(lines))
    assert fault.kind == kind
    assert fault.trace.endswith("\n".join(lines[-2:]))


@given(harmless)
def test_other_lines_are_no_fault(lines):
    assert find_fault("\n".join(lines)) is None


@given(st.lists(st.sampled_from(REPORTS), min_size=1))
def test_the_first_report_wins(reports):
    assert find_fault("\n".join(f"[1.000000] {line}" for _, line in reports)).kind == reports[0][0]


def test_init_is_recognised():
    assert reached_init("[    1.500000] Run /init as init process")
    assert not reached_init("\n".join(HARMLESS))
