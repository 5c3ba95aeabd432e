"""The manual's tables and chart, and the patches' own gains, are those stored in docs/results.

With NETPROOF_UPDATE=1, the tables and the chart are written afresh.
"""

import os
import re
import shlex
import textwrap
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

import pytest

from netproof.report import charts, markdown, plain, series, stored, verdicts

ROOT = Path(__file__).parents[1]
STORED = sorted(file.stem for file in (ROOT / "docs/results").glob("*.json"))
BLOCK = re.compile(r"(<!-- generated: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
PATCHES = re.findall(r"^(\S+)\.patch", (ROOT / "patches/series-6.12").read_text(), re.MULTILINE)
SIDES = ["stock", "stock 7.3", "patched"]
CARRIER = "a dummy's carrier reaches 4,000 VLANs"
HEADLINES = {
    "A tap is reported as `RUNNING`, at the worst moment": (
        "link-up",
        "tap attached, then opened: time to report, worst timing",
    ),
    "Carrier reaches the last of 4,000 VLANs": ("link-up", CARRIER),
    "1,000 containers stop": ("netns-teardown", "1,000 containers: teardown"),
    "Slowest start of a new container meanwhile": (
        "netns-teardown",
        "1,000 containers stop, without traffic: slowest start of a new one",
    ),
    "30 pods start at once": ("netns-teardown", "30 pods start at once"),
    "A pod's veth is deleted": ("netns-teardown", "deleting the veth of one of 30 pods"),
    "Time spent each second on ageing a bridge's 100,000 addresses": (
        "bridge-fdb",
        "100,000 entries: time spent on ageing each second",
    ),
    "Longest time that flushing those addresses blocks learning": (
        "bridge-fdb",
        "100,000 entries: a flush's longest hold of the lock",
    ),
    "A bridge with 32 ports of 4,093 VLANs is deleted": (
        "bridge-fdb",
        "deleting a bridge with 32 trunk ports",
    ),
    "The parent of 4,000 VLANs with addresses goes down": (
        "vlan-tx",
        "4,000 addressed VLANs: their parent goes down",
    ),
}
# The figure that shows each patch's gain in docs/results/each.
GAINS = {
    "netns-teardown": {
        "conntrack-batch": "400 containers: teardown",
        "masquerade-unused-device": "400 containers: teardown",
        "neighbours-by-device": "400 containers: teardown",
        "ipv6-routes-by-device": "400 containers: teardown",
        "vlan-no-devices": "400 containers: creation",
        "rtnl-slices": "400 containers stop, without traffic: longest RTNL wait",
        "sysctl-names": "400 containers: creation",
        "bridge-new-port": "400 containers: creation",
    },
    "bridge-fdb": {
        "entries-by-port": "10,000 entries: a quiet port goes down",
        "flush-batches": "10,000 entries: a flush's longest hold of the lock",
        "vlan-range": "10,000 entries in another VLAN: deleting 1,000 VLANs",
        "dump-by-port": "10,000 entries on 100 of 100 ports: dumping the fdb",
        "ageing-queue": "10,000 entries: time spent on ageing each second",
        "unheard-notifications": "the bridge's work per frame: roaming",
        "learning-limit": "the bridge's work per frame: refused at the learning limit, and flooded",
    },
}


@cache
def results_of(name):
    return stored.load(ROOT / f"docs/results/{name}.json")


def command_of(results):
    command = shlex.join(["portable/run", *results["command"][1:]])
    lines = textwrap.wrap(command, 100, subsequent_indent="  ", break_on_hyphens=False)
    return "```sh\n{}\n```".format(" \\\n".join(lines))


def section(name):
    results = results_of(name)
    (scenario,) = plain.scenarios_of(results)
    patched = [run for run in results["runs"] if run["side"] == "patched"]
    lacking = [f"`{each}`" for each in PATCHES if each not in patched[0]["kernel"]["patches"]]
    boots = sorted({len(each.by_side["patched"]) for each in verdicts.judge(results)})
    return (
        f"{markdown.table(results, scenario)}\n\n"
        f"Each kernel was booted {' or '.join(map(str, boots))} times,"
        f" on {results['host']['cores']} cores of an {results['host']['cpu']}."
        + (f" The patched one lacked {', '.join(lacking)}." if lacking else "")
        + f" This command gave [the results](results/{name}.json):\n\n"
        + command_of(results)
    )


def gain_of(area, patch):
    steps = series.steps_of(results_of(f"each/{area}"))
    (step,) = [each for each in steps if each.title.endswith(f" {area}/{patch}")]
    (metric,) = [each for each in step.metrics if each.name == GAINS[area][patch]]
    before, judged = markdown.against(metric, step.sides)
    return [before, plain.cells(metric, step.sides)[1], judged]


def gains(area):
    results = results_of(f"each/{area}")
    lines = ["| Patch | Figure | Before | After | Verdict |", "|---|---|--:|--:|--:|"]
    for patch, figure in GAINS[area].items():
        before, after, judged = gain_of(area, patch)
        lines.append(f"| `{patch}` | {figure} | {before} | {after} | {judged} |")
    (boots,) = {len(each.by_side["patched"]) for each in verdicts.judge(results)}
    method = (
        f"Each kernel was booted {boots} times."
        f" This command gave [the results](results/each/{area}.json):"
    )
    return "\n\n".join(["\n".join(lines), method, command_of(results)])


def headlines():
    lines = ["| | Stock 6.12 | Stock 7.3 | Patched 6.12 |", "|---|--:|--:|--:|"]
    for label, (name, figure) in HEADLINES.items():
        (metric,) = [each for each in verdicts.judge(results_of(name)) if each.name == figure]
        assert (metric.any["clock"], metric.any["unit"]) == ("instructions", "ms")
        times = (f"{plain.figure(verdicts.middle(metric.by_side[side]))} ms" for side in SIDES)
        lines.append(f"| {label} | {' | '.join(times)} |")
    return "\n".join(lines)


def excerpt():
    _, _, table = plain.render(results_of("link-up")).partition("\n\nlink-up\n")
    return "```text\n{}\n```".format("\n".join(table.splitlines()[:7]))


def block(name):
    if name.startswith("each/"):
        return gains(name.removeprefix("each/"))
    return {"headlines": headlines, "excerpt": excerpt}.get(name, lambda: section(name))()


def require_text(file, text):
    if os.environ.get("NETPROOF_UPDATE"):
        file.write_text(text)
    assert file.read_text() == text


@pytest.mark.parametrize(
    ("page", "blocks"),
    [
        ("README.md", ["excerpt", "headlines"]),
        ("docs/results.md", STORED),
        ("docs/patches.md", sorted(f"each/{area}" for area in GAINS)),
    ],
)
def test_a_page_shows_the_stored_results(page, blocks):
    text = (ROOT / page).read_text()
    assert sorted(found[2] for found in BLOCK.finditer(text)) == blocks
    require_text(ROOT / page, BLOCK.sub(lambda m: f"{m[1]}\n{block(m[2])}\n\n{m[3]}", text))


def test_a_patch_message_quotes_the_stored_gain():
    quoted, measured = {}, {}
    for file in (ROOT / "patches").glob("*/**/*.patch"):
        message = " ".join(file.read_text().partition("\n---\n")[0].split())
        if claim := re.search(
            r"on top of the earlier patches.*? from (\S+ ms) to (\S+ ms)", message
        ):
            quoted[file] = list(claim.groups())
            measured[file] = gain_of(file.relative_to(ROOT / "patches").parts[0], file.stem)[:2]
    assert quoted
    assert quoted == measured


def test_the_chart_shows_the_stored_results():
    runs = results_of("link-up")["runs"]
    by_side = {
        side: [
            each
            for run in runs
            for each in run["curves"]
            if (run["side"], each["name"]) == (side, CARRIER)
        ]
        for side in plain.sides_of(results_of("link-up"), runs)
    }
    chart = charts.curves(Element("body"), by_side)
    chart.set("xmlns", "http://www.w3.org/2000/svg")
    chart.set("style", "background: white")
    require_text(ROOT / "docs/links-up.svg", f"{tostring(chart, encoding='unicode')}\n")


@pytest.mark.parametrize("name", STORED)
def test_a_stored_result_is_whole_and_of_the_locked_packages(name):
    results = results_of(name)
    assert results["complete"]
    assert not results["package_drift"]
    assert {run["side"] for run in results["runs"]} >= set(SIDES)
