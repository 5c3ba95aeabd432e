"""Each guard holds on the stock kernel too, and judges by what a user can see."""

import difflib
import zlib
from collections.abc import Callable, Iterator, Mapping
from itertools import product
from pprint import pformat
from statistics import median

from netproof.harness.expect import expect
from netproof.harness.node import Node
from netproof.harness.scenario import Checks, Nodes, require

from .guest import (
    ageing,
    batches,
    bond,
    bursts,
    dnat,
    dumps,
    echoes,
    flaps,
    masquerade,
    multicast,
    one_by_one,
    routers,
    spanning_tree,
    tags,
    teardown,
    tunnels,
    twin,
    udp,
    vlan_removal,
    vxlan_pace,
)
from .guest.listeners import Tally
from .guest.trunk import AT_ONCE, EACH_SECOND

checks = Checks()

SEEDS = checks.size("seeds", 1)
# At most 5: a trunk has 4,094 VLANs and a bridge 1,023 ports.
SCALE = checks.size("scale", 1)

# Stock learns a frame that is past the filter when its VLAN's flush starts, and at times the next.
IN_FLIGHT = vlan_removal.RANGE + 1


def seeds() -> Iterator[int]:
    for seed in range(1, SEEDS.value + 1):
        print(f"seed {seed}", flush=True)
        yield seed


def sized(dut: Node, usual: int, debug: int | None = None) -> int:
    return SCALE.value * (debug if debug and dut.is_debug else usual)


def vlan_count(dut: Node) -> int:
    return sized(dut, 800, debug=400)


def require_of_each[Case, Seen](
    cases: Mapping[Case, Seen], holds: Callable[[Seen], bool], wanted: str
) -> None:
    """Log every case, and name all that fail."""
    assert cases, "there is no case"
    print(*(f"  {case}: {seen}" for case, seen in cases.items()), sep="\n", flush=True)
    failed = [f"{case}: {seen}" for case, seen in cases.items() if not holds(seen)]
    require(not failed, "\n".join([f"wanted {wanted}, but saw", *failed]))


def require_whole_listings[Case](listings: Mapping[Case, dumps.Listing]) -> None:
    for case, listing in listings.items():
        expect(listing["pauses"], ">=", 2, case, listing)
    require_of_each(
        listings, lambda each: not each["missing"] + each["invented"], "none missing or invented"
    )


def require_all_heard(seen: Mapping[str, Tally]) -> None:
    require_of_each(seen, lambda tally: not tally["missed"] and not tally["overruns"], "all heard")


def require_fed_listeners(seen: Mapping[str, bursts.Burst], vlans: int) -> None:
    followed = {name: burst["followed"] for name, burst in seen.items()}
    require(set(followed.values()) == {vlans}, f"of {vlans} VLANs, these followed: {followed}")
    require_of_each(
        {(name, who): share for name in seen for who, share in seen[name]["listeners"].items()},
        lambda share: (
            0 <= share["missed"] <= share["stock_misses"]
            and (share["stock_misses"] > 0 or not share["overruns"])
        ),
        f"no more of {vlans} VLANs missed than on stock",
    )


@checks.guard
def a_dump_that_pauses_lists_every_address(nodes: Nodes) -> None:
    dut = nodes["dut"]
    for seed in seeds():
        require_whole_listings(dut.call(dumps.with_pauses, sized(dut, 1500), seed))


@checks.guard
def a_dump_beside_a_loop_lists_the_addresses_that_stay(nodes: Nodes) -> None:
    dut = nodes["dut"]
    for seed in seeds():
        talked, listings = dut.call(dumps.beside_a_loop, sized(dut, 1500), 6, seed)
        expect(talked, ">", 0, "no address flapped")
        require_whole_listings(dict(enumerate(listings)))


@checks.guard
def a_vxlan_dump_that_pauses_lists_every_entry(nodes: Nodes) -> None:
    dut = nodes["dut"]
    for seed in seeds():
        require_whole_listings(dut.call(tunnels.dumps_with_pauses, sized(dut, 2000), seed))


@checks.guard
def a_sniffer_sees_the_tags_that_reorder_hdr_asks_for(nodes: Nodes) -> None:
    dut = nodes["dut"]
    for seed in seeds():
        require_of_each(
            dict(enumerate(dut.call(tags.toggle, sized(dut, 6), seed))),
            lambda each: each["sniffed"] == each["on_the_wire"] == each["sent"],
            "every frame right in both places",
        )


@checks.guard
def bridged_dnat_leaves_through_the_bridge_device(nodes: Nodes) -> None:
    count = dnat.DATAGRAMS
    wanted = dnat.Translated(delivered=list(range(count)), through_the_bridge=count)
    require_of_each(nodes["dut"].call(dnat.translate), lambda seen: seen == wanted, str(wanted))


@checks.guard
def masqueraded_connections_go_with_their_uplink(nodes: Nodes) -> None:
    dut = nodes["dut"]
    flows = sized(dut, 10)
    for seed in seeds():
        seen = dut.call(masquerade.remove_uplinks, flows, seed)
        expect(set(seen["before"].values()), "==", {2 * flows}, seen)
        wanted = {fate: 2 * flows * (fate in masquerade.SURVIVORS) for fate in seen["before"]}
        require(seen["after"] == wanted, f"wanted {wanted}, but saw {seen['after']}")


# From here on a reader's pace matters, or the kernel's timers take minutes.
checks.use_instruction_clock("dut")


@checks.proof
def hosts_are_reachable_after_their_vlan_is_deleted(nodes: Nodes, patched: bool) -> None:
    dut = nodes["dut"]
    hosts = sized(dut, 3000, debug=500)
    # Stock goes on learning between its flush and the VLAN's end. 7.3 is preempted just there.
    most = IN_FLIGHT if patched or dut.linux < (7, 0) else hosts // 10
    removals: tuple[vlan_removal.Removal, ...] = ("single", "range", "pvid")
    for seed in seeds():
        tries = {
            removal: [
                dut.call(vlan_removal.remove_under_traffic, removal, hosts, 3 * seed + attempt)
                for attempt in range(3)
            ]
            for removal in removals
        }
        for each in (each for outcomes in tries.values() for each in outcomes):
            expect(each["learnt"], ">=", hosts, each)
            expect(each["talked"], ">", 0, each)
        # The median, as stock has a narrow window too, which a switch of vCPUs can widen.
        require_of_each(
            tries,
            lambda outcomes: (
                median(max(each["stale"], each["unreachable"]) for each in outcomes) <= most
                and not any(each["bystanders_lost"] for each in outcomes)
            ),
            f"at most {most} hosts stale or unreachable, and no bystander lost",
        )


@checks.guard
def listeners_hear_every_address_expire(nodes: Nodes) -> None:
    dut = nodes["dut"]
    hosts = sized(dut, 1500)
    for seed in seeds():
        seen = dut.call(ageing.expire_steadily, hosts, seed)
        expect(seen["learnt"], "==", hosts, seen)
        require(not seen["left"], f"{seen['left']} of {hosts} addresses never expired")
        require_of_each(
            seen["listeners"],
            lambda tally: not tally["missed"] + tally["overruns"],
            f"all of {hosts} deletions heard",
        )


@checks.guard
def each_kind_of_entry_ages_as_it_should(nodes: Nodes) -> None:
    dut = nodes["dut"]
    for seed, change in product(seeds(), ("kept", "shortened", "lengthened")):
        observed = dut.call(ageing.age_each_kind, change, sized(dut, 8), seed)
        for what, (seen, wanted) in observed.items():
            require(seen == wanted, f"seed {seed}, time {change}, {what}: {seen}, not {wanted}")


@checks.guard
def link_listeners_hear_a_burst(nodes: Nodes) -> None:
    dut = nodes["dut"]
    vlans = vlan_count(dut)
    for seed in seeds():
        require_fed_listeners(dut.call(bursts.link_listeners, vlans, seed), vlans)


@checks.guard
def a_short_flap_cuts_no_more_vlans_than_on_stock(nodes: Nodes) -> None:
    dut = nodes["dut"]
    # Each change of the trunk starts an urgent pass, and a regular one can fall between them.
    most = 2 * AT_ONCE + EACH_SECOND
    cut = dut.call(flaps.vlans_cut_by_a_short_flap, sized(dut, 800))
    print(f"  cut: {cut}", flush=True)
    require(0 < cut <= most, f"wanted some VLANs cut, and at most {most}, but saw {cut}")


@checks.guard
def a_new_address_does_not_wait_for_its_links_turn(nodes: Nodes) -> None:
    dut = nodes["dut"]
    seen = {
        flap: dut.call(flaps.new_address_is_usable, vlan_count(dut), is_short=flap == "short flap")
        for flap in ("short flap", "long flap")
    }
    require_of_each(seen, bool, "a new address on the last VLAN usable")


@checks.guard
def other_links_hasten_ipv6_as_on_stock(nodes: Nodes) -> None:
    dut = nodes["dut"]
    # They are not scaled, as the waits are for what stock gets through in a few seconds.
    many, few = (400, 100) if dut.is_debug else (800, 300)
    late = {
        "others come up": many - dut.call(flaps.addresses_after_other_links_come_up, many),
        "others have gone": few - dut.call(flaps.addresses_after_a_larger_trunk_has_gone, few),
    }
    require_of_each(late, lambda count: count == 0, "no VLAN without a usable address")


@checks.guard
def ipv6_listeners_hear_a_burst(nodes: Nodes) -> None:
    dut = nodes["dut"]
    vlans = vlan_count(dut)
    for seed in seeds():
        seen = {
            name: dut.call(bursts.ipv6_listener, vlans, seed, routes=routes)
            for name, routes in (("addresses", False), ("addresses and routes", True))
        }
        require_fed_listeners(seen, vlans)


@checks.guard
def what_follows_a_burst_keeps_stocks_pace(nodes: Nodes) -> None:
    dut = nodes["dut"]
    vlans = 400 if dut.is_debug else 700
    each_vlan = {
        echoes.addresses_beside_a_daemon_that_asks: 1,
        echoes.mld_reports: 2,
        echoes.ports_that_start_to_forward: 1,
    }
    for workload, each in each_vlan.items():
        seen = dut.call(workload, vlans)
        print(f"  {workload.__name__}: {seen}", flush=True)
        # A second of stock's can hold its first step and the next two.
        most = each * (AT_ONCE + 2 * EACH_SECOND)
        require(
            seen["total"] >= vlans and seen["busiest_second"] <= most,
            f"{workload.__name__}: wanted {vlans} or more, at most {most} a second, but saw {seen}",
        )


@checks.guard
def early_and_regular_links_share_one_pace(nodes: Nodes) -> None:
    dut, vlans = nodes["dut"], 1200
    seen = dut.call(echoes.addresses_of_ports_and_plain_vlans, vlans)
    print(f"  {seen}", flush=True)
    require(
        seen["total"] >= vlans and seen["lead"] <= AT_ONCE,
        f"wanted {vlans} addresses, with a lead of at most {AT_ONCE}, but saw {seen}",
    )
    # Under KASAN the burst itself holds RTNL for seconds, and the addresses bunch up behind it.
    most = AT_ONCE + 6 * EACH_SECOND
    require(
        dut.is_debug or seen["busiest_five_seconds"] <= most,
        f"wanted at most {most} addresses in five seconds, but saw {seen}",
    )


@checks.guard
def a_listener_that_stocks_slowness_feeds_is_fed(nodes: Nodes) -> None:
    dut = nodes["dut"]
    seen = {
        f"a VLAN range, other hosts on {where}": dut.call(
            batches.delete_a_vlan_range, 300, 20_000, on_the_trunk=where == "the trunk"
        )
        for where in ("the trunk", "another port")
    }
    seen["VLANs with gaps"] = dut.call(batches.delete_every_other_vlan, 600, 20_000)
    seen["a VLAN range is added"] = dut.call(batches.add_a_vlan_range)
    seen["among closed devices"] = dut.call(batches.lose_carrier_on_every_other_device)
    seen["around closed devices"] = dut.call(batches.lose_carrier_around_closed_devices)
    # Later kernels are fast here themselves.
    if dut.linux == (6, 12):
        seen["carrier loss"] = dut.call(batches.lose_carrier_with_slow_grace_periods, 150)
        if not dut.is_debug:
            seen["namespace ids"] = dut.call(batches.end_namespaces_with_ids, 400)
    require_all_heard(seen)


@checks.guard
def a_slow_listener_hears_devices_that_change_one_by_one(nodes: Nodes) -> None:
    dut = nodes["dut"]
    workloads = [
        one_by_one.deletions,
        one_by_one.uevents_of_deletions,
        one_by_one.departures,
        one_by_one.arrivals,
    ]
    # Later kernels are fast here themselves.
    if dut.linux < (7, 0):
        workloads += [one_by_one.vrf_deletions, one_by_one.vxlan_closings]
    seen = {each.__name__: dut.call(each, sized(dut, 250, debug=100)) for each in workloads}
    require_all_heard(seen)


@checks.guard
def a_listener_can_sleep_for_as_long_as_on_stock(nodes: Nodes) -> None:
    require_of_each(
        {"one by one": nodes["dut"].call(one_by_one.deletions_beside_a_sleeper)},
        # The head start is rounded to whole messages.
        lambda seen: seen["slow_deletions_heard"] >= seen["stock_holds"] - 2,
        "as many deletions at stock's pace as stock's buffer holds",
    )


@checks.guard
def vxlan_changes_keep_their_pace_while_a_listener_is_behind(nodes: Nodes) -> None:
    dut, few, many = nodes["dut"], 2000, 22_000
    if dut.linux > (6, 12):
        print("not tested: this version searches no buckets, even when stock", flush=True)
        return
    if dut.is_debug:
        # The detectors get to see the pacing, but their work on each allocation hides its cost.
        dut.call(vxlan_pace.nanoseconds_per_change, few)
        return
    small, large = (dut.call(vxlan_pace.nanoseconds_per_change, each) for each in (few, many))
    # A step along a bucket takes at least three instructions.
    least = 3 * (many - few) // vxlan_pace.BUCKETS
    require_of_each(
        {change: round(large[change] - small[change]) for change in small},
        lambda added: added >= least,
        f"the larger table to add {least} ns to each change",
    )


@checks.guard
def a_routing_daemon_hears_a_trunk_go_and_come(nodes: Nodes) -> None:
    dut = nodes["dut"]
    require_all_heard(dut.call(routers.daemon_beside_a_trunk, sized(dut, 150, debug=60), 8000))


@checks.guard
def routes_and_their_events_end_as_by_stocks_way(nodes: Nodes) -> None:
    dut = nodes["dut"]
    steps = sized(dut, 40, debug=20)
    for seed in seeds():
        quick, slow = (
            dut.call(routers.story, seed, steps, beside_an_overrun_listener=overrun)
            for overrun in (False, True)
        )
        tables = "\n".join(line for step in slow for line in step["tables"])
        for kind in ("nexthop via", "nhid", "table 7", "via fe80::3"):
            expect(tables, "contains", kind)
        print(f"  checksum of the story: {zlib.crc32(repr(quick).encode())}", flush=True)
        for number, (seen, wanted) in enumerate(zip(quick, slow, strict=True)):
            changes = difflib.unified_diff(pformat(wanted).splitlines(), pformat(seen).splitlines())
            require(seen == wanted, "\n".join([f"step {number}: {seen['command']}", *changes]))


@checks.proof
def a_slow_listener_hears_every_deletion(nodes: Nodes, patched: bool) -> None:
    seen = nodes["dut"].call(batches.delete_devices, 400)
    if patched:
        expect(seen, "==", {"missed": 0, "overruns": 0})
    else:
        expect(seen["missed"], ">", 0, seen)


@checks.guard
def a_listener_that_never_reads_is_not_waited_for_long(nodes: Nodes) -> None:
    sleeps = nodes["dut"].call(batches.sleeps_for_a_deaf_listener, 350, 4)
    require(sleeps[-1] == 0, f"wanted no sleep in the last round, but saw {sleeps}")


@checks.guard
def a_slow_listener_follows_a_flapping_twin_veth(nodes: Nodes) -> None:
    dut = nodes["dut"]
    for seed in seeds():
        changes = sized(dut, 300) + seed % 2
        seen = dut.call(twin.flap, changes, seed)
        expect(seen["carrier_changes"], ">=", changes, seen)
        last, wanted = seen["heard"][-1:], [changes % 2 == 1]
        require(
            not seen["overruns"] and last == wanted,
            f"wanted no overrun and running {wanted} last, but saw {seen['overruns']} and {last}",
        )


@checks.guard
def a_bond_fails_over_during_a_burst(nodes: Nodes) -> None:
    dut = nodes["dut"]
    vlans = vlan_count(dut)
    frames, links = 2 * bond.FRAMES_PER_MIIMON, 2 * AT_ONCE
    seen = {f"seed {seed}": dut.call(bond.fail_over, vlans, seed) for seed in seeds()}
    for each in seen.values():
        expect(
            (each["on_active_before"], each["followed"]),
            "==",
            (bond.FRAMES_PER_MIIMON, vlans),
            each,
        )
    # On stock too, the bond waits for RTNL until the pass in which it noticed is over.
    require_of_each(
        seen,
        lambda each: (
            (each["frames_lost"] <= frames or each["vlans_first"] <= links)
            and not each["lost_later"]
        ),
        f"a failover within {frames} frames or {links} VLANs, and no loss after it",
    )


@checks.guard
def a_udp_reader_gets_all_that_stock_has_room_for(nodes: Nodes) -> None:
    dut = nodes["dut"]
    for seed in seeds():
        seen = {
            f"{size} bytes": dut.call(udp.transfer, size, sized(dut, 150), seed)
            for size in (64, 1000, 4000)
        }
        for case, transfer in seen.items():
            expect(transfer["fills"], ">", 0, case, transfer)
        require_of_each(
            seen, lambda each: each["in_order"] and not each["lost"], "all datagrams, in order"
        )


@checks.guard
def multicast_follows_a_member_whose_port_leaves(nodes: Nodes) -> None:
    snoopings: tuple[multicast.Snooping, ...] = ("off", "bridge", "vlan")
    departures: tuple[multicast.Departure, ...] = ("down", "carrier", "released")
    count = multicast.DATAGRAMS
    for seed in seeds():
        seen = {}
        for turn, (snooping, querier) in enumerate(product(snoopings, (False, True))):
            is_pruned = querier and snooping != "off"
            for departure in departures if is_pruned else [departures[(seed + turn) % 3]]:
                case = f"snooping {snooping}, querier {querier}, {departure}"
                seen[case] = each = nodes["dut"].call(
                    multicast.fail_over, snooping, departure, seed, querier=querier
                )
                expect(each["flooded"], "==", 0 if is_pruned else count, case, each)
        require_of_each(
            seen, lambda each: each["before"] == each["after"] == count, f"{count} datagrams"
        )


@checks.guard
def bridges_go_on_over_their_spare_link(nodes: Nodes) -> None:
    modes: tuple[spanning_tree.Stp, ...] = ("on", "off", "stopped")
    once_each = list(range(spanning_tree.FRAMES))
    wanted = spanning_tree.Paths(before=once_each, after=once_each, running_without_ports=[False])
    require_of_each(
        {f"STP {stp}": nodes["dut"].call(spanning_tree.lose_a_link, stp) for stp in modes},
        lambda seen: seen == wanted,
        str(wanted),
    )


# Last, because the harness ends the run at the complaint that this looks for.
@checks.guard
def containers_stop_with_a_quiet_log(nodes: Nodes) -> None:
    dut = nodes["dut"]
    count = sized(dut, 128, debug=48)
    # Ten seconds is the default, which only a batch of thousands outlasts.
    patience = 10 if dut.is_debug else SCALE.value
    for seed in seeds():
        seen = dut.call(teardown.stop_containers, count, patience, seed)
        everyone = sorted(seen["stopped"] + seen["survivors"])
        for table, containers in seen["before"].items():
            expect(containers, "==", everyone, table)
        require(not seen["log"], f"the kernel complained: {seen['log']}")
        require(seen["heard"] == seen["stopped"], f"heard {seen['heard']} of {seen['stopped']}")
        require_of_each(seen["after"], seen["survivors"].__eq__, str(seen["survivors"]))
