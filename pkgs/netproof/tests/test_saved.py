"""What is saved says what happened, and is not lost."""

import errno
import json
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from netproof.cli import main
from netproof.errors import NetproofError
from netproof.report import stored

pytestmark = pytest.mark.usefixtures("platform")


def try_a_config(monkeypatch):
    Path("source").mkdir(exist_ok=True)
    Path("source/Kconfig").write_text('config A\n\tbool "a"\n')
    Path("series").touch()
    Path("my config").write_text("CONFIG_A=y\n")
    arguments = ["try", "--config", "my config", "--out", "out"]
    monkeypatch.setattr(sys, "argv", ["/some/program", *arguments])
    return main.run(arguments)


@pytest.mark.parametrize(
    ("environment", "is_complete", "first_lines"),
    [
        (
            {},
            True,
            ["Verdict: good: no check failed, and no figure is 100% worse on the wall clock"],
        ),
        ({"SLOW": "with"}, True, ["Verdict: bad: delay is worse"]),
        ({"FAILS": "with"}, False, ["Verdict: bad: it_works fails"]),
        (
            {"WARNS": "with"},
            False,
            [
                "Verdict: bad: a run of demo fails",
                "FAILED: demo on with, in it_works: kernel fault",
                "  a warning",
                "INCOMPLETE: the run stopped early.",
            ],
        ),
        ({"HANGS": "with"}, False, ["Verdict: untestable: demo on with: timeout: booting dut"]),
    ],
)
def test_every_report_opens_with_the_verdict(
    monkeypatch, capsys, environment, is_complete, first_lines
):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    try_a_config(monkeypatch)
    assert capsys.readouterr().out.splitlines()[-1] == first_lines[0]
    assert json.loads(Path("out/results.json").read_text())["complete"] == is_complete

    text, html = Path("out/report.txt").read_text(), Path("out/report.html").read_text()
    assert text.splitlines()[: len(first_lines)] == first_lines
    assert "Command: netproof try --config 'my config' --out out\n\n" in text
    assert all(line in html.partition("<h2>")[0] for line in first_lines)
    assert main.run(["compare", "out"]) == 0
    assert capsys.readouterr().out == text


@pytest.mark.parametrize(("slow", "status"), [("with", 1), ("without", 0)])
def test_compare_can_fail_on_a_worse_figure(monkeypatch, slow, status):
    monkeypatch.setenv("SLOW", slow)
    try_a_config(monkeypatch)
    assert main.run(["compare", "out", "--fail-if-worse"]) == status


def test_a_comparison_drops_the_old_verdict_and_keeps_its_kernels_failures(monkeypatch, capsys):
    monkeypatch.setenv("CRASHES", "with")
    try_a_config(monkeypatch)
    capsys.readouterr()
    assert main.run(["compare", "out", "out"]) == 0
    assert capsys.readouterr().out.startswith("FAILED: demo on old, in it_works: kernel fault")


def test_runs_of_the_same_second_get_folders_of_their_own():
    folders = [stored.folder_of_its_own(Path("results/now")) for _ in range(3)]
    assert [each.name for each in folders] == ["now", "now-2", "now-3"]


def test_only_one_run_gets_a_folder_that_two_were_given():
    stored.claim({"runs": ["first"]}, Path())
    with pytest.raises(NetproofError, match="already holds results"):
        stored.claim({"runs": ["second"]}, Path())
    assert "first" in Path("results.json").read_text()


def test_finished_runs_open_after_a_kill(monkeypatch):
    monkeypatch.setenv("KILLS_US", "patched")
    command = [sys.executable, "-m", "netproof.cli.main", "bench", "--out", "out"]
    assert subprocess.run(command, check=False).returncode == -9
    results = stored.load(Path("out"))
    assert [run["side"] for run in results["runs"]] == ["stock"]
    assert not results["complete"]


def test_a_full_disk_gives_the_table_and_one_line(monkeypatch, capsys):
    full = OSError(errno.ENOSPC, "No space left on device")
    monkeypatch.setattr(stored, "write_json", Mock(side_effect=[None, None, full, full]))
    assert main.run(["bench", "--out", "out"]) == 1
    printed = capsys.readouterr()
    assert "delay 1,000 ms 10 ms" in " ".join(printed.out.split())
    assert printed.err.endswith("error: cannot write results to out: No space left on device\n")


@pytest.mark.parametrize(
    ("sound", "damaged"),
    [
        ("990.0", "Infinity"),
        ("990.0", "1e999"),
        ("990.0", "NaN"),
        ('"curves"', '"x"'),
        ('"started"', '"x"'),
    ],
)
def test_a_damaged_result_is_refused_before_anything_is_written(capsys, sound, damaged):
    assert main.run(["bench", "--rounds", "1", "--out", "out"]) == 0
    text = Path("out/results.json").read_text()
    assert sound in text
    Path("damaged.json").write_text(text.replace(sound, damaged))
    assert main.run(["compare", "damaged.json", "--out", "copy"]) == 1
    assert "damaged.json is not a netproof result" in capsys.readouterr().err
    assert not Path("copy").exists()
