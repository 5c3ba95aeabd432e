"""Counts and order. Times appear only on the instruction clock, which the host cannot disturb."""

import difflib
from pathlib import Path

from netproof.harness.expect import expect
from netproof.harness.scenario import Checks, Nodes

from . import cache_guards, forwarding, overlay
from .guest import ageing, costs, counts, races, shuffle, trunk_ports, vtep

checks = Checks()

AGEING_SECONDS = 60
# Entries are stamped in jiffies of 4 ms, which another CPU can advance a tick late.
STAMP_ERROR = 0.008
# The patched kernel deletes this many entries in one hold of the lock.
BATCH = 32

for guard in forwarding.GUARDS:
    checks.guard(guard)
checks.guard(overlay.two_vteps_send_each_frame_where_its_entry_points)


@checks.guard
def random_operations_leave_the_events_and_table_of_stock(nodes: Nodes) -> None:
    told = nodes["dut"].call(shuffle.stories, seed=1, operations=1000)
    # Later kernels delete an entry even in a VLAN that its port lacks.
    recorded_on = "7.3" if nodes["dut"].linux > (6, 12) else "6.12"
    stock = Path(__file__).with_name(f"stock-stories-{recorded_on}.txt").read_text().splitlines()
    assert told == stock, "\n".join(difflib.unified_diff(stock, told, lineterm="", n=0))


@checks.guard
def roaming_races_removal_ageing_and_dumps(nodes: Nodes) -> None:
    seen = nodes["dut"].call(races.race, seed=1, rounds=300)
    expect(seen["roams"], ">", 0, seen)
    expect(seen["deletions"], ">", 0, seen)
    # An externally learnt entry that roams becomes dynamic, but is not counted.
    expect(seen["dumped"], ">=", seen["counted"], seen)
    expect(seen["dumped"], "<=", races.ROAMERS * 2, seen)
    expect(seen["repeated"], "==", 0, seen)
    expect(seen["left_after_flush"], "==", 0, seen)


@checks.proof
def learning_goes_on_during_a_flush(nodes: Nodes, patched: bool) -> None:
    dut = nodes["dut"]
    seen = dut.call(races.flush_beside_learning, 5000 if dut.is_debug else 20_000)
    expect(seen["old_entries_left"], "==", 0, seen)
    expect(seen["learnt_between_deletions"], ">" if patched else "==", 0, seen)
    # Stock moves an entry without the lock, and so can lose one that is being deleted.
    if patched:
        lost = dut.call(races.lost_in_failovers, hosts=500 if dut.is_debug else 2000, rounds=10)
        expect(lost, "==", 0)


@checks.proof
def a_dump_misses_nothing_under_churn(nodes: Nodes, patched: bool) -> None:
    seen = nodes["dut"].call(counts.dump_under_churn, 10_000)
    expect(seen["buffers"], ">", 10, seen)
    if patched:
        expect((seen["missed"], seen["repeated"]), "==", (0, 0), seen)
    else:
        expect(seen["missed"], ">", 100, seen)


@checks.proof
def no_message_is_built_for_nobody(nodes: Nodes, patched: bool) -> None:
    dut = nodes["dut"]
    expect(dut.call(counts.messages_built, 1000, with_listener=True), "==", 2000)
    built = dut.call(counts.messages_built, 1000, with_listener=False)
    expect(built, "==", 0 if patched else 2000)


@checks.proof
def the_learning_limit_refuses_without_the_lock(nodes: Nodes, patched: bool) -> None:
    attempts = nodes["dut"].call(counts.attempts_to_learn, limit=100, addresses=1000)
    expect(attempts, "==", 100 if patched else 1000)


checks.use_instruction_clock("dut")

for guard in cache_guards.GUARDS:
    checks.guard(guard)


def expect_growth(few: float, many: float, *, patched: bool, cure: float, symptom: float) -> None:
    """A cost grows by less than the factor `cure` with its patch, and by over `symptom` without."""
    if patched:
        expect(many / few, "<", cure, few, many)
    else:
        expect(many / few, ">", symptom, few, many)


def table_size(nodes: Nodes) -> int:
    return 10_000 if nodes["dut"].is_debug else 100_000


@checks.proof
def ageing_visits_only_what_is_due(nodes: Nodes, patched: bool) -> None:
    few, many = (nodes["dut"].call(ageing.cost_beside, idle) for idle in (1000, table_size(nodes)))
    expect_growth(few, many, patched=patched, cure=1.2, symptom=3)


@checks.proof
def entries_expire_as_evenly_as_they_came(nodes: Nodes, patched: bool) -> None:
    seen = nodes["dut"].call(ageing.expiry, 2000, 10, AGEING_SECONDS)
    shortest, longest = min(seen["lifetimes"]), max(seen["lifetimes"])
    expect(len(seen["lifetimes"]), "==", 2000)
    expect(shortest, ">=", AGEING_SECONDS - STAMP_ERROR)
    # Stock sleeps until the first expiry, and a long timer can be an eighth late.
    expect(longest - AGEING_SECONDS, "<=", 0.05 if patched else AGEING_SECONDS / 8, longest)
    lateness = seen["silence_reported"] - AGEING_SECONDS
    expect(lateness, ">=", -STAMP_ERROR)
    expect(lateness, "<", 0.1)
    expect(seen["kinds_left"], "==", ["external", "local", "static", "sticky"])


@checks.proof
def a_port_visits_only_its_own_entries(nodes: Nodes, patched: bool) -> None:
    cost = nodes["dut"].call(costs.port_down, table_size(nodes))
    ratio = cost["full"] / cost["empty"]
    if patched:
        expect(ratio, "<", 1.5, cost)
    else:
        expect(ratio, ">", 5, cost)


@checks.proof
def a_flush_lets_go_of_the_lock(nodes: Nodes, patched: bool) -> None:
    holds = len(nodes["dut"].call(costs.flush_holds, 10_000))
    if patched:
        expect(holds, ">=", 10_000 / BATCH)
    else:
        expect(holds, "==", 1)


@checks.proof
def a_vlan_range_takes_one_walk(nodes: Nodes, patched: bool) -> None:
    empty, full = (nodes["dut"].call(costs.vlan_range, n, "another VLAN") for n in (0, 10_000))
    expect_growth(empty, full, patched=patched, cure=1.5, symptom=4)


@checks.proof
def empty_ports_add_no_walk_to_a_dump(nodes: Nodes, patched: bool) -> None:
    def added_by_entries(ports: int) -> float:
        """A port has a cost of its own, which is large on the debug kernel."""
        empty, full = (nodes["dut"].call(costs.dump, entries, ports, 1) for entries in (0, 10_000))
        return full - empty

    few, many = added_by_entries(1), added_by_entries(100)
    expect_growth(few, many, patched=patched, cure=1.3, symptom=1.8)


@checks.proof
def a_new_vlan_visits_none_of_the_ports_others(nodes: Nodes, patched: bool) -> None:
    few, many = (nodes["dut"].call(trunk_ports.search_for_ids, vlans) for vlans in (100, 4000))
    expect_growth(few, many, patched=patched, cure=1.5, symptom=4)


def vtep_costs(nodes: Nodes) -> list[vtep.Costs]:
    dut = nodes["dut"]
    return [dut.call(vtep.costs, entries) for entries in (1000, 5000 if dut.is_debug else 40_000)]


@checks.proof
def a_vxlan_dump_visits_each_entry_once(nodes: Nodes, patched: bool) -> None:
    few, many = (each["dumped_entry"] for each in vtep_costs(nodes))
    expect_growth(few, many, patched=patched, cure=1.1, symptom=1.5)


@checks.proof
def a_vxlan_frame_visits_only_its_own_entry(nodes: Nodes, patched: bool) -> None:
    few, many = (each["sent_frame"] for each in vtep_costs(nodes))
    # The detectors' work on each allocation varies by more than a search of a bucket costs.
    if not nodes["dut"].is_debug:
        expect_growth(few, many, patched=patched, cure=1.03, symptom=1.06)
