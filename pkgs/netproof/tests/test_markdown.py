import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netproof.cli import main
from netproof.report import markdown


@pytest.mark.usefixtures("platform")
def test_a_table_judges_against_each_other_kernel(capsys, monkeypatch):
    monkeypatch.setenv("SLOW", "patched")
    assert main.run(["--beside", "7.3", "--out", "out"]) == 0
    capsys.readouterr()
    assert main.run(["compare", "out", "--markdown"]) == 0
    table = [line for line in capsys.readouterr().out.splitlines() if line.startswith("|")]
    assert table == [
        "| Figure | patched | stock | against stock | stock 7.3 | against stock 7.3 |",
        "|---|--:|--:|--:|--:|--:|",
        "| delay | 9,000 ms | 1,000 ms | worse, 0.111x (0.0987 to 0.125)"
        " | 500 ms | worse, 0.0556x (0.0493 to 0.0626) |",
    ]


def test_a_result_of_the_first_format_has_a_table(capsys):
    assert main.run(["compare", str(Path(__file__).with_name("format-1.json")), "--markdown"]) == 0
    assert "\n| Figure | patched | stock | against stock |" in capsys.readouterr().out


@given(st.text("\\`*_[]<>|&!() a\n\r\x1b"))
def test_a_name_stays_text_in_its_own_cell(name):
    row = markdown.grid(["name", "figure"], [[name, "1"]]).split("\n", 2)[2]
    unescaped = re.sub(r"\\.", "", row)
    assert re.fullmatch(r"\| [!() a-z0-9]* \| 1 \|", unescaped)
