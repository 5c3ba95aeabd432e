"""Gives the figures in stored results their present names, by which runs are compared."""

import re

from netproof.results import Results

# By scenario, since a user's own figure may have any name: a pattern for the whole former name,
# and the present one. No present name may match, because new results pass through here too.
_RENAMED = {
    "bridge-fdb": {
        r"([\d,]+ entries): TCP_RR": r"\1: TCP round trips across the bridge",
        r"([\d,]+ entries): ageing, each second": r"\1: time spent on ageing each second",
        r"([\d,]+ entries): all of its holds": r"\1: a flush's total time holding the lock",
        r"(.+ ports): a dump": r"\1: dumping the fdb",
        r"a frame: (.+)": r"the bridge's work per frame: \1",
        r"an entry": "size of one fdb entry",
        r"(.+ entries in) those (VLANs: .+)": r"\1 the deleted \2",
        r"giving its last port the same (.+)": r"giving a port \1 that the other ports have",
        r"(deleting a bridge with \d+) such ports": r"\1 trunk ports",
    },
    "link-up": {
        r"(networkd, .+): up to RUNNING": r"\1: time from link up to RUNNING",
        r"(networkd, .+): up to lease": r"\1: time from link up to DHCP lease",
        r"(.+), start of window": r"\1: time to report, worst timing",
        r"(.+), random phase": r"\1: time to report, random timing",
        r"1,000 flaps in 5 s": r"link messages for \g<0>",
        r"(1,000|5 veth) flaps in 5 s under 1,000 VLANs": r"VLANs' messages for \g<0>",
        r"(lost by a default-buffer listener), (1,000 VLANs)": r"\1 as \2 come up",
        r"cable pulled behind (\d+) new, closed veth pairs": (
            r"cable pulled after \1 veth pairs are made and left down: time to report"
        ),
    },
    "netns-teardown": {
        r"(.+), with traffic: slowest start": r"\1 stop, with traffic: slowest start of a new one",
        r"(.+), with bystanders: slowest start": (
            r"\1 stop, without traffic: slowest start of a new one"
        ),
        r"(.+ containers), with traffic: (.+)": r"\1 stop, with traffic: \2",
        r"(.+ containers), with bystanders: (.+)": r"\1 stop, without traffic: \2",
        r"1 empty: (.+)": r"1 empty namespace: \1",
        r"([\d,]+) empty: (.+)": r"\1 empty namespaces: \2",
        r"empty teardown": "empty namespace teardown",
        r"empty churn: time for each": "empty namespace churn: time to start and stop each",
        r"empty churn: largest backlog": "empty namespace churn: most namespaces awaiting teardown",
        r"container churn: time for each": "container churn: time to start and stop each",
        r"container churn: largest backlog": "container churn: most namespaces awaiting teardown",
        r"empty namespaces (without a pause: .+)": r"empty namespaces start and stop \1",
        r"(\w+abling one of 100) ports": r"\1 bridge ports",
    },
    "udp-rcvbuf": {
        r"(tuning, .+:) (\d+ KB), (.+), before": r"\1 burst of \2 datagrams, \3, default buffer",
        r"(tuning, .+:) (\d+ KB), (.+), after": r"\1 burst of \2 datagrams, \3, advised buffer",
        r"read under flood": "datagrams read from a flooded socket",
    },
    "vlan-tx": {
        r"(.+): contention per 1,000": r"\1: lock contention per 1,000 packets",
        r"(.+): added to that": r"\1: work added to a bare NIC's send()",
        r"a lower device's event: (added by .+)": r"a lower device's MTU change: work \1",
        r"added to a lower device's event": "work added to a lower device's MTU change",
        r"one qdisc[:,] .+": r"VLAN with \g<0>",
        r"mq([:,] .+)": r"multiqueue VLAN\1",
    },
}


def present_name(scenario: str, name: str) -> str:
    """The patterns apply in order, so a name can change more than once."""
    for former, present in _RENAMED.get(scenario, {}).items():
        if found := re.fullmatch(former, name):
            name = found.expand(present)
    return name


def rename_figures(results: Results) -> None:
    for run in results["runs"]:
        for measurement in run["measurements"]:
            measurement["name"] = present_name(run["scenario"], measurement["name"])
        for curve in run["curves"]:
            curve["name"] = present_name(run["scenario"], curve["name"])
