import json
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from netproof.cli import main
from netproof.errors import NetproofError
from netproof.report import page, plain, stored
from netproof.results import curve

FORMAT_1 = Path(__file__).with_name("format-1.json")


def test_format_1_opens_whole():
    original, results = json.loads(FORMAT_1.read_text()), stored.load(FORMAT_1)
    for old, new in zip(original.pop("runs"), results["runs"], strict=True):
        assert old.items() <= new.items()
    assert (original | {"format_version": 2}).items() <= results.items()
    text = " ".join(plain.render(results).split())
    assert "stock 7.3 delay 1,000 ms 10 ms 100x - inconclusive 500 ms" in text


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "results.json").write_text('{"format_version": 3}')
    with pytest.raises(NetproofError, match="format version 3; update netproof"):
        stored.load(tmp_path)


def test_two_results_compare_and_the_comparison_opens_again(tmp_path, capsys):
    newer = json.loads(FORMAT_1.read_text())
    newer["runs"][1]["measurements"][0]["samples"] = [5]
    newer["host"]["cpu"] = "another CPU"
    (tmp_path / "new.json").write_text(json.dumps(newer))
    arguments = ["compare", str(FORMAT_1), f"{tmp_path}/new.json", "--out", f"{tmp_path}/out"]
    assert main.run(arguments) == 0
    text = capsys.readouterr().out
    assert "delay 10 ms 5 ms 2x" in " ".join(text.split())
    assert "ANOTHER HOST" in text
    assert plain.render(stored.load(tmp_path / "out")) == text
    assert main.run(arguments) == 1


class Markup(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, [name for name, _ in attributes]))


def results_with(text, points=((1, 2), (3, 4))):
    results = stored.load(FORMAT_1)
    results["host"]["cpu"] = text
    for run in results["runs"]:
        run["scenario"] = run["measurements"][0]["name"] = run["measurements"][0]["unit"] = text
        run["kernel"] |= {"patches": [text], "release": text}
        run |= {"topology": {text: {text: 1}}, "checks": {text: "failed"}}
        run["curves"] = [curve(text, text, text, points)]
    return results


@settings(max_examples=25)
@given(st.text())
@example('</title></svg><script>alert(1)</script>" onload="x')
@example("\x1b[2J\x9b\u202e\r")
def test_text_stays_text(text):
    harmless, hostile = (Markup(page.render(results_with(each))) for each in ("plain", text))
    assert hostile.tags == harmless.tags
    assert all(each.isprintable() or each in "\n\t" for each in plain.render(results_with(text)))


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 10**6), st.floats(-1e3, 1e9).map(lambda y: round(y, 6)))))
def test_any_curve_is_drawn(points):
    tags = [tag for tag, _ in Markup(page.render(results_with("name", points))).tags]
    assert tags.count("polyline") == 3
