"""Counts. Nothing here depends on how fast the machine is."""

from netproof.harness.expect import expect
from netproof.harness.scenario import Checks, Nodes
from netproof.udp_drops.findings import Socket

from .guest import accounts, diagnosis, following
from .guest.places import DEFAULT_BYTES, LOOPBACK, PEER
from .guest.transfer import BURSTS
from .setups import PRODUCERS, WITH_BTF, ensure_ready

checks = Checks()


def assert_cure(
    nodes: Nodes, producer: str, burst: str, options: list[str], so_rcvbuf: int | None = None
) -> Socket:
    ensure_ready(nodes)
    seen = nodes["dut"].call(diagnosis.cure, producer, burst, so_rcvbuf, options)
    (before,), (after,) = seen["before"], seen["after"]
    expect(len(seen["findings"]["sockets"]), "==", 1, seen)
    (found,) = seen["findings"]["sockets"]
    namespace, pid, address = seen["consumer"]
    expect((found["namespace"], found["address"]), "==", (namespace, address), seen)
    expect([each["pid"] for each in found["processes"]], "==", [pid], seen)
    expect(found["drops"], "==", before["socket_drops"], seen)
    expect(found["drops"], ">", 0, seen)
    expect(after["socket_drops"], "==", 0, seen)
    expect(seen["bystanders_received"], ">", 0, seen)
    if seen["findings"]["source"] != "counters":
        expect(found["drops_by_cause"], "==", {"buffer_full": found["drops"]}, seen)
        # A datagram takes up to 2.4 times its size.
        room = 3 * BURSTS[burst].size
        # Linux 6.12 accepts the one that crosses the limit, and later ones drop it.
        unused = room if nodes["dut"].linux > (6, 12) else 0
        expect(found["peak_queue"], ">", found["limit"] - unused, seen)
        # Repeats can count towards the burst.
        most = before["sent"] * room
        expect(found["advice"]["buffer_bytes"] or 0, "<", most + (64 << 10), seen)
    return found


@checks.guard
def every_count_of_drops_agrees(nodes: Nodes) -> None:
    ensure_ready(nodes)
    for producer in PRODUCERS.values():
        for burst in BURSTS:
            tally = nodes["dut"].call(accounts.tally, producer, burst)
            lost = tally.pop("sent minus received")
            expect(len(set(tally.values())), "==", 1, tally)
            expect(len(tally), ">=", 3, tally)
            # Between nodes, the wire can lose some more.
            dropped = tally["RcvbufErrors"]
            expect(dropped, ">", 0, tally)
            expect(dropped, "==" if producer == LOOPBACK else "<=", lost, tally)


@checks.guard
def a_datagram_larger_than_the_buffer_gets_through(nodes: Nodes) -> None:
    seen = nodes["dut"].call(accounts.through_a_tiny_buffer, 64_000)
    expect(seen["limit"], "<", 5000, seen)
    expect((seen["bytes"], seen["drops"]), "==", (64_000, 1), seen)


@checks.guard
def the_existing_event_keeps_its_fields(nodes: Nodes) -> None:
    fields = nodes["dut"].call(accounts.fields_of, accounts.OLD_EVENT)
    expect(fields, "==", ["rc", "sport", "dport", "family", "saddr", "daddr"])


@checks.proof
def a_drop_explains_itself(nodes: Nodes, patched: bool) -> None:
    dut = nodes["dut"]
    expect(dut.call(accounts.has_event, accounts.DROP_EVENT), "==", patched)
    if not patched:
        return
    for host, size in ((LOOPBACK, 1000), ("::1", 30_000)):
        seen = dut.call(accounts.explain, host, size, 100)
        expect(len(seen["events"]), ">", 10, seen)
        expect(seen["events"], "==", seen["expected"], seen)


@checks.proof
def the_tool_uses_the_best_source(nodes: Nodes, patched: bool) -> None:
    ensure_ready(nodes)
    first_line = "No UDP socket dropped datagrams"
    for options, on_stock in (([], "counters"), (WITH_BTF, "probe")):
        text = nodes["dut"].run(" ".join(["python3 -m netproof.udp_drops --seconds 0.1", *options]))
        expect(text[: len(first_line)], "==", first_line, text)
        expect(text, "contains", f"(source: {'events' if patched else on_stock})")
        expect(text, "lacks" if patched else "contains", "Missing: ")


@checks.guard
def advice_on_the_default_buffer_ends_the_drops(nodes: Nodes) -> None:
    for producer in PRODUCERS.values():
        for burst in BURSTS:
            advice = assert_cure(nodes, producer, burst, WITH_BTF)["advice"]
            expect(list(advice["sysctls"]), "==", ["net.core.rmem_default"], advice)
            expect(advice["so_rcvbuf"], "==", None, advice)


@checks.guard
def advice_on_a_buffer_that_the_application_set_ends_the_drops(nodes: Nodes) -> None:
    capped = assert_cure(nodes, LOOPBACK, "64 KB", WITH_BTF, so_rcvbuf=64 << 20)
    expect(capped["limit"], "==", 2 * DEFAULT_BYTES, capped)
    # This one looks just like a default buffer.
    modest = assert_cure(nodes, LOOPBACK, "1 KB", WITH_BTF, so_rcvbuf=DEFAULT_BYTES // 2)
    for found in (capped, modest):
        advice = found["advice"]
        expect(advice["sysctls"], "==", {"net.core.rmem_max": advice["so_rcvbuf"]}, advice)


@checks.guard
def advice_from_counters_alone_ends_the_drops(nodes: Nodes) -> None:
    for producer, burst in ((LOOPBACK, "64 KB"), (PEER, "1 KB")):
        assert_cure(nodes, producer, burst, ["--source", "counters"])


def assert_advice_worked(seen: following.Followed) -> None:
    expect(seen["verdicts"], "==", ["raise_buffer"], seen)
    expect(seen["drops_before"], ">", 0, seen)
    expect(seen["drops_after"], "==", 0, seen)


@checks.guard
def advice_for_a_socket_that_closes_at_once_ends_the_drops(nodes: Nodes) -> None:
    ensure_ready(nodes)
    assert_advice_worked(nodes["dut"].call(following.closed_at_once, 4096, WITH_BTF))


@checks.guard
def advice_among_idle_sockets_ends_the_drops(nodes: Nodes) -> None:
    ensure_ready(nodes)
    assert_advice_worked(nodes["dut"].call(following.among_idle_sockets, 1000, 64, WITH_BTF))


@checks.guard
def a_hopeless_reader_is_not_given_a_buffer(nodes: Nodes) -> None:
    ensure_ready(nodes)
    text = nodes["dut"].call(diagnosis.hopeless_reader, WITH_BTF)
    # It was dropping before the tool first saw it.
    expect(text, "contains", "1 UDP socket dropped")
    expect(text, "contains", "too slow for any buffer")
    expect(text, "lacks", "sysctl")
    expect(text, "contains", "slow\\x1b[2J (pid")
    expect(text, "lacks", "\x1b")


@checks.guard
def other_causes_are_told_apart(nodes: Nodes) -> None:
    ensure_ready(nodes)
    found = nodes["dut"].call(diagnosis.other_causes, WITH_BTF)
    expect(
        found,
        "==",
        {
            "filtered": [["other"], "not_the_buffer"],
            "starved": [["udp_memory"], "raise_udp_mem"],
            "brief": [["buffer_full"], "raise_buffer"],
        },
    )


@checks.guard
def a_namespace_can_come_and_go_during_the_watch(nodes: Nodes) -> None:
    ensure_ready(nodes)
    for options in (WITH_BTF, ["--source", "counters"]):
        seen = nodes["dut"].call(diagnosis.come_and_go, options)
        expect(seen["found"], "==", [["brief", LOOPBACK, seen["drops"], "raise_buffer"]], seen)


@checks.guard
def without_privileges_the_tool_says_so(nodes: Nodes) -> None:
    text = nodes["dut"].call(diagnosis.without_privileges)
    for expected in ("1 UDP socket dropped", "tracing needs root", "processes: that needs root"):
        expect(text, "contains", expected)


@checks.guard
def other_tracing_is_left_alone(nodes: Nodes) -> None:
    ensure_ready(nodes)
    seen = nodes["dut"].call(diagnosis.beside_other_tracing, WITH_BTF)
    expect(
        seen["unchanged_after"],
        "==",
        {"SIGTERM": True, "SIGKILL": False, "the next run": True},
        seen,
    )
    expect(seen["drops"], ">", 0, seen)
    expect(seen["drops_reported"], "==", seen["drops"], seen)
    expect(seen["drops_in_global_trace"], "==", seen["drops"], seen)
