import json
from pathlib import Path

import pytest

from netproof.cli import main
from netproof.report import stored
from netproof.report.former_names import present_name
from netproof.results import curve

FORMAT_1 = Path(__file__).with_name("format-1.json")
RENAMED = [
    ("bridge-fdb", "100,000 entries: TCP_RR", "100,000 entries: TCP round trips across the bridge"),
    (
        "bridge-fdb",
        "100,000 entries: ageing, each second",
        "100,000 entries: time spent on ageing each second",
    ),
    (
        "bridge-fdb",
        "100,000 entries: all of its holds",
        "100,000 entries: a flush's total time holding the lock",
    ),
    (
        "bridge-fdb",
        "100,000 entries on 1 of 100 ports: a dump",
        "100,000 entries on 1 of 100 ports: dumping the fdb",
    ),
    (
        "bridge-fdb",
        "a frame: refused at the learning limit, and flooded",
        "the bridge's work per frame: refused at the learning limit, and flooded",
    ),
    ("bridge-fdb", "an entry", "size of one fdb entry"),
    (
        "bridge-fdb",
        "10,000 entries in those VLANs: deleting 1,000 VLANs",
        "10,000 entries in the deleted VLANs: deleting 1,000 VLANs",
    ),
    (
        "bridge-fdb",
        "giving its last port the same 4,093 VLANs",
        "giving a port 4,093 VLANs that the other ports have",
    ),
    ("bridge-fdb", "deleting a bridge with 32 such ports", "deleting a bridge with 32 trunk ports"),
    (
        "link-up",
        "cable pulled behind 500 new, closed veth pairs",
        "cable pulled after 500 veth pairs are made and left down: time to report",
    ),
    ("vlan-tx", "mq: added to that", "multiqueue VLAN: work added to a bare NIC's send()"),
    ("vlan-tx", "one qdisc, 2 senders: packets", "VLAN with one qdisc, 2 senders: packets"),
    (
        "link-up",
        "networkd, NIC reopened: up to RUNNING",
        "networkd, NIC reopened: time from link up to RUNNING",
    ),
    (
        "link-up",
        "networkd, NIC reopened: up to lease",
        "networkd, NIC reopened: time from link up to DHCP lease",
    ),
    (
        "link-up",
        "twin veth opened, start of window",
        "twin veth opened: time to report, worst timing",
    ),
    ("link-up", "cable pulled, random phase", "cable pulled: time to report, random timing"),
    ("link-up", "1,000 flaps in 5 s", "link messages for 1,000 flaps in 5 s"),
    (
        "link-up",
        "5 veth flaps in 5 s under 1,000 VLANs",
        "VLANs' messages for 5 veth flaps in 5 s under 1,000 VLANs",
    ),
    (
        "link-up",
        "lost by a default-buffer listener, 1,000 VLANs",
        "lost by a default-buffer listener as 1,000 VLANs come up",
    ),
    (
        "netns-teardown",
        "1,000 containers, with traffic: longest RTNL wait",
        "1,000 containers stop, with traffic: longest RTNL wait",
    ),
    (
        "netns-teardown",
        "1,000 containers, with traffic: slowest start",
        "1,000 containers stop, with traffic: slowest start of a new one",
    ),
    ("netns-teardown", "1 empty: creation", "1 empty namespace: creation"),
    ("netns-teardown", "1,000 empty: memory of each", "1,000 empty namespaces: memory of each"),
    ("netns-teardown", "empty teardown", "empty namespace teardown"),
    (
        "netns-teardown",
        "empty churn: time for each",
        "empty namespace churn: time to start and stop each",
    ),
    (
        "netns-teardown",
        "empty churn: largest backlog",
        "empty namespace churn: most namespaces awaiting teardown",
    ),
    (
        "netns-teardown",
        "container churn: time for each",
        "container churn: time to start and stop each",
    ),
    (
        "netns-teardown",
        "container churn: largest backlog",
        "container churn: most namespaces awaiting teardown",
    ),
    (
        "netns-teardown",
        "1,000 containers, with bystanders: longest RTNL wait",
        "1,000 containers stop, without traffic: longest RTNL wait",
    ),
    (
        "netns-teardown",
        "1,000 containers, with bystanders: slowest start",
        "1,000 containers stop, without traffic: slowest start of a new one",
    ),
    (
        "netns-teardown",
        "empty namespaces without a pause: time for each",
        "empty namespaces start and stop without a pause: time for each",
    ),
    ("netns-teardown", "disabling one of 100 ports", "disabling one of 100 bridge ports"),
    (
        "udp-rcvbuf",
        "tuning, not a patch: 1 KB, two nodes, before",
        "tuning, not a patch: burst of 1 KB datagrams, two nodes, default buffer",
    ),
    (
        "udp-rcvbuf",
        "tuning, not a patch: 1 KB, two nodes, after",
        "tuning, not a patch: burst of 1 KB datagrams, two nodes, advised buffer",
    ),
    ("udp-rcvbuf", "read under flood", "datagrams read from a flooded socket"),
    (
        "vlan-tx",
        "QinQ, 2 senders: contention per 1,000",
        "QinQ, 2 senders: lock contention per 1,000 packets",
    ),
    ("vlan-tx", "QinQ: added to that", "QinQ: work added to a bare NIC's send()"),
    (
        "vlan-tx",
        "a lower device's event: added by 4,000 VLANs",
        "a lower device's MTU change: work added by 4,000 VLANs",
    ),
    ("vlan-tx", "added to a lower device's event", "work added to a lower device's MTU change"),
]


@pytest.mark.parametrize(("scenario", "former", "present"), RENAMED)
def test_a_name_changes_once_and_only_in_our_scenario(scenario, former, present):
    assert present_name(scenario, former) == present
    assert present_name(scenario, present) == present
    assert present_name("a-users-own", former) == former


def saved(file, format_version, name):
    results = json.loads(FORMAT_1.read_text()) if format_version == 1 else stored.load(FORMAT_1)
    for run in results["runs"]:
        run["scenario"] = "netns-teardown"
        run["measurements"][0]["name"] = name
    file.write_text(json.dumps(results))
    return file


@pytest.mark.parametrize("format_version", [1, 2])
def test_an_old_result_opens_whole_and_compares_with_a_new_one(tmp_path, capsys, format_version):
    old = saved(tmp_path / "old.json", format_version, "1,234 empty: teardown")
    new = saved(tmp_path / "new.json", 2, "1,234 empty namespaces: teardown")
    assert stored.load(old) == stored.load(new)
    assert main.run(["compare", str(old), str(new)]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "1,234 empty namespaces: teardown 10 ms 10 ms 1x" in text


def test_a_curve_is_renamed_too(tmp_path):
    results = stored.load(FORMAT_1)
    results["runs"][0] |= {
        "scenario": "netns-teardown",
        "curves": [curve("empty teardown", "namespaces", "ms", [(1, 2), (3, 4)])],
    }
    stored.save(results, tmp_path)
    assert stored.load(tmp_path)["runs"][0]["curves"][0]["name"] == "empty namespace teardown"
