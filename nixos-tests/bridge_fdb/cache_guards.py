"""Guards for the four changes of 2017. Each has a control in patches/controls/."""

from netproof.harness.expect import expect
from netproof.harness.scenario import Nodes, require

from .guest import cache_use

BRIDGE_FIELDS = ("dev", "options", "vlan_proto", "default_pvid", "vlgrp")
PORT_FIELDS = ("br", "dev", "flags", "vlgrp", "state")
TIMESTAMPS = {"updated", "used"}
# Neither a lookup nor forwarding reads these.
COLD_FIELDS = {"rcu", "serial", "born", "age_place", "filed", "age_list", "age_node"}
STOCK_ENTRY_BYTES = 128
PACKETS = 5000


def _require_one_line(nodes: Nodes, struct: str, fields: tuple[str, ...]) -> None:
    lines = nodes["dut"].call(cache_use.cache_lines, struct)
    used = {field: lines[field] for field in fields}
    require(len(set(used.values())) == 1, f"struct {struct} has per-packet fields on lines {used}")


def per_packet_bridge_fields_stay_together(nodes: Nodes) -> None:
    _require_one_line(nodes, "net_bridge", BRIDGE_FIELDS)


def per_packet_port_fields_stay_together(nodes: Nodes) -> None:
    _require_one_line(nodes, "net_bridge_port", PORT_FIELDS)


def timestamps_keep_a_cache_line_to_themselves(nodes: Nodes) -> None:
    lines = nodes["dut"].call(cache_use.cache_lines, "net_bridge_fdb_entry")
    expect(set(lines), ">=", {"key", "dst"})
    written = {lines[field] for field in TIMESTAMPS}
    sharers = {field for field, line in lines.items() if line in written} - TIMESTAMPS - COLD_FIELDS
    require(not sharers, f"an entry's timestamps share a cache line with {sorted(sharers)}")
    expect(nodes["dut"].call(cache_use.entry_size), "<=", STOCK_ENTRY_BYTES)


def ageing_runs_from_a_workqueue(nodes: Nodes) -> None:
    seen = nodes["dut"].call(cache_use.who_ages, 100)
    require(not seen["in_softirq"], f"{seen['in_softirq']} entries were aged in a softirq")
    expect(seen["by_workers"], "==", 100, seen)


def _require_rare_writes(nodes: Nodes, member: str) -> None:
    seen = nodes["dut"].call(cache_use.timestamp_writes, member, PACKETS)
    expect(seen["writes"], ">", 0, "the watchpoint saw nothing")
    require(seen["writes"] <= seen["jiffies"], f"{PACKETS} packets wrote `{member}`: {seen}")
    expect(seen["jiffies"], "<", PACKETS / 10, seen)


def updated_is_written_once_per_jiffy(nodes: Nodes) -> None:
    _require_rare_writes(nodes, "updated")


def used_is_written_once_per_jiffy(nodes: Nodes) -> None:
    _require_rare_writes(nodes, "used")


GUARDS = (
    per_packet_bridge_fields_stay_together,
    per_packet_port_fields_stay_together,
    timestamps_keep_a_cache_line_to_themselves,
    ageing_runs_from_a_workqueue,
    updated_is_written_once_per_jiffy,
    used_is_written_once_per_jiffy,
)
