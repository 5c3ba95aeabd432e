"""Counts and order. Nothing here depends on how fast the machine is."""

import json
import math

from netproof.harness.expect import expect
from netproof.harness.scenario import Checks, Nodes

from .guest import burst, crowd, flapping, networkd, single, vlans
from .guest.linkwatch import NIC
from .setups import HISTORIES, add_vlans, start_dhcp_server

checks = Checks()

TRIALS = 3
VLANS = 1000
FLAPS, CABLE_FLAPS = 1000, 40
# Linkwatch's budget of events for an urgent pass and for a full one.
URGENT_BUDGET, FULL_BUDGET = 200, 100


def assert_urgency(nodes: Nodes, case: str, *, urgent: bool) -> None:
    overtook = nodes["dut"].call(single.overtakes_sentinel, case, TRIALS)
    if urgent:
        # An urgent event can lose a trial if the window ends as it fires.
        expect(sum(overtook), ">", TRIALS / 2, f"{case}: waited for the timer")
    else:
        expect(sum(overtook), "==", 0, f"{case}: did not wait for the timer")


def assert_rate_limited(storm: flapping.Storm, flaps: int = FLAPS) -> None:
    expect(storm["carrier_losses"], "==", flaps, storm)
    expect(storm["device_messages"], ">", 0, storm)
    expect(storm["device_messages"], "<=", allowance(storm), storm)
    expect(storm["left_down"], "==", 0, storm)


def allowance(storm: flapping.Storm) -> int:
    """One limited down and one urgent up for each window."""
    return 2 * (math.ceil(storm["seconds"]) + 1)


@checks.guard
def networkd_gets_a_lease(nodes: Nodes) -> None:
    dut = nodes["dut"]
    start_dhcp_server(nodes)
    for history in HISTORIES:
        (lease,) = dut.call(networkd.leases, history, 1)
        up, running, leased = lease["order"]
        expect(running, ">=", up, history, lease)
        expect(leased, ">", running, history, lease)
        (address,) = json.loads(dut.run(f"ip -4 -json address show {NIC}"))[0]["addr_info"]
        expect(address.get("dynamic"), "==", True, address)
        is_answered = nodes["peer"].succeeds(f"ping -c1 -w30 {address['local']}")
        assert is_answered, f"{history}: wanted an answer from {address['local']}, but saw none"


@checks.proof
def reopened_virtio_nic_is_prompt(nodes: Nodes, patched: bool) -> None:
    assert_urgency(nodes, "virtio NIC reopened", urgent=patched)


@checks.proof
def attached_tap_is_prompt(nodes: Nodes, patched: bool) -> None:
    assert_urgency(nodes, "tap attached, then opened", urgent=patched)


@checks.proof
def twin_veth_is_prompt(nodes: Nodes, patched: bool) -> None:
    assert_urgency(nodes, "twin veth opened", urgent=patched)


@checks.proof
def twin_veth_loses_carrier_promptly(nodes: Nodes, patched: bool) -> None:
    assert_urgency(nodes, "twin veth loses carrier", urgent=patched)


@checks.guard
def plugged_cable_is_prompt(nodes: Nodes) -> None:
    assert_urgency(nodes, "cable plugged", urgent=True)


@checks.proof
def first_pulled_cable_is_prompt(nodes: Nodes, patched: bool) -> None:
    assert_urgency(nodes, "cable pulled", urgent=patched)


@checks.guard
def pulled_cable_stays_rate_limited(nodes: Nodes) -> None:
    """If devices sit on top of the NIC, which a short loss would take down with it."""
    add_vlans(nodes, 1)
    assert_urgency(nodes, "cable pulled", urgent=False)


@checks.guard
def flapping_cable_stays_rate_limited(nodes: Nodes) -> None:
    assert_rate_limited(nodes["dut"].call(flapping.flap_the_cable, CABLE_FLAPS, 3), CABLE_FLAPS)


@checks.guard
def flapping_device_cannot_flood_netlink(nodes: Nodes) -> None:
    assert_rate_limited(nodes["dut"].call(flapping.flap, "dummy", FLAPS, 3, 0))
    # The control: a veth is exempt from the limit on every kernel, and must break it.
    exempt = nodes["dut"].call(flapping.flap, "veth", FLAPS // 5, 3, 0)
    expect(exempt["device_messages"], ">", allowance(exempt), exempt)


@checks.guard
def flapping_trunk_costs_one_message_per_vlan_and_transition(nodes: Nodes) -> None:
    limited = nodes["dut"].call(flapping.flap, "dummy", FLAPS, 3, VLANS)
    assert_rate_limited(limited)
    exempt = nodes["dut"].call(flapping.flap, "veth", 5, 1, VLANS)
    expect(exempt["left_down"], "==", 0, exempt)
    for storm in (limited, exempt):
        expect(storm["most_for_one_vlan"], "<=", storm["device_messages"], storm)
    expect(exempt["vlan_messages"], ">=", VLANS, exempt)


@checks.proof
def carrier_reaches_all_vlans_without_the_timer(nodes: Nodes, patched: bool) -> None:
    add_vlans(nodes, VLANS)
    waits = nodes["dut"].call(burst.timer_waits)
    expect(waits["during_control"], ">", 0, waits)
    expect(waits["vlans_reported"], "==", VLANS, waits)
    if patched:
        expect(waits["during_burst"], "==", 0, waits)
    else:
        # A pass that outlasts its window needs no timer, so a slow machine counts fewer.
        expect(waits["during_burst"], ">=", (VLANS - URGENT_BUDGET) / FULL_BUDGET / 2, waits)


@checks.guard
def peer_hears_the_last_vlan(nodes: Nodes) -> None:
    dut, peer = nodes["dut"], nodes["peer"]
    add_vlans(nodes, VLANS)
    last = f"{NIC}.{VLANS}"
    peer.run(f"ip link set {NIC} up")
    peer.run(
        f"ip link add {last} link {NIC} up type vlan id {VLANS}", undo=f"ip link delete {last}"
    )
    received = f"cat /sys/class/net/{last}/statistics/rx_packets"
    before = int(peer.run(received))
    dut.call(burst.send_on_vlan_around_burst, last)
    # The hub keeps order, so once this is answered the frames have arrived too.
    for number, node in enumerate((peer, dut), 1):
        address = f"198.51.100.{number}/24 dev {NIC}"
        node.run(f"ip address add {address}", undo=f"ip address delete {address}")
    dut.run("ping -c1 -w30 198.51.100.1")
    expect(int(peer.run(received)) - before, "==", 1)


@checks.proof
def carrier_loss_needs_no_grace_period_per_vlan(nodes: Nodes, patched: bool) -> None:
    add_vlans(nodes, VLANS)
    # On 6.12, closing must still wait even without a queue. Later kernels gave that up.
    waits = nodes["dut"].call(burst.grace_periods, control_has_queue=nodes["dut"].linux > (6, 12))
    expect(waits["during_control"], ">", 0, waits)
    expect(waits["vlans_reported"], "==", VLANS, waits)
    # The NIC has a queue, and must keep its own wait.
    expect(waits["during_burst"], "==", 1 if patched else VLANS + 1, waits)


@checks.guard
def other_rtnl_users_get_turns_in_a_burst(nodes: Nodes) -> None:
    add_vlans(nodes, VLANS)
    nodes["dut"].call(vlans.enable_ipv6, NIC)
    for ends_running in (False, True):
        turns = nodes["dut"].call(burst.rtnl_turns, ends_running=ends_running)
        expect(turns["vlans_reported"], "==", VLANS, turns)
        expect(turns["passes"], ">=", VLANS / URGENT_BUDGET, turns)
        expect(turns["bystander_turns"], ">", 0, turns)


@checks.guard
def vlans_can_be_deleted_in_a_burst(nodes: Nodes) -> None:
    """Pending events hold references; a leaked one would show on the console."""
    dut = nodes["dut"]
    add_vlans(nodes, VLANS)
    dut.call(vlans.enable_ipv6, NIC)
    dut.call(burst.delete_vlans_in_burst)
    expect(dut.run("ip -oneline link show type vlan"), "==", "")


checks.use_instruction_clock("dut")


@checks.proof
def closed_devices_hold_no_event_up(nodes: Nodes, patched: bool) -> None:
    pairs = 250
    seen = nodes["dut"].call(crowd.loss_behind_closed_veths, pairs)
    expect(seen["states"], "==", ["down"], seen)
    if patched:
        expect(seen["passes"], "==", 1, seen)
    else:
        expect(seen["passes"], ">=", pairs / FULL_BUDGET, seen)
