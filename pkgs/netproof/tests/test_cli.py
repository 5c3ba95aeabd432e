"""The commands, against mocks of Nix and of a test driver."""

import json
import os
import sys
from pathlib import Path

import pytest

from netproof import cli

MANIFEST = {
    "platform": "portable",
    "flake": "flake",
    "version": "6.12",
    "is_default": True,
    "has_source": True,
    "outputs": "old",
    "nix_options": [],
    "package_drift": [{"package": "gcc", "locked": "1", "used": "2"}],
    "scenarios": ["demo"],
    "kernels": ["debug", "patched", "stock"],
    "checks": ["demo-patched", "demo-stock", "unit"],
    "quick_checks": ["unit"],
    "slow_checks": ["demo-debug"],
}
NEWER = MANIFEST | {"version": "7.3", "is_default": False, "outputs": "new"}
UNPACKAGED = NEWER | {"version": "6.18", "has_source": False, "outputs": "given"}
MAKEFILE = "# SPDX\nVERSION = 6\nPATCHLEVEL = 18\nSUBLEVEL = 7\nEXTRAVERSION =\n"

NIX = """
with open(root / "calls", "a") as calls:
    print(*sys.argv[1:], os.environ.get("NETPROOF_SOURCE", ""), file=calls)
targets = [word for word in sys.argv if "#" in word]
if "--expr" in sys.argv:
    print("/store" + os.environ["NETPROOF_TREE"], end="")
elif sys.argv[1] == "eval":
    print(targets[0], end="")
elif broken and (not targets or any(broken in target for target in targets)):
    sys.exit(1)
elif "--json" in sys.argv:
    print(json.dumps([{"outputs": {"out": str(root)}}]))
"""
NIX_STORE = "sys.exit(broken in sys.argv[-1])"
DRIVER = """
assert os.environ["NETPROOF_MODE"] == "bench"
out = Path(sys.argv[2])
variant = out.name.split("-")[-1]
release = "7.3.8" if "7.3" in out.name else "6.12.1"
kernel = dict(variant=variant, release=release, build_id="ab", image_sha256="cd", patches=[])
samples = [900, 1000, 1100] if variant == "stock" else [9, 10, 11]
samples = [500] if "7.3" in out.name else samples
run = dict(
    scenario="demo", kernel=kernel, accelerator="tcg", clocksource="tsc", checks={},
    boots=[dict(node="dut", seconds=3, stalls=["a stall"])],
    measurements=[dict(name="delay", unit="ms", clock="wall", samples=samples)],
)
(out / "run.json").write_text(json.dumps(run))
if os.environ.get("CRASHES") == variant:
    sys.exit("the guest panicked")
"""


@pytest.fixture(autouse=True)
def platform(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    prelude = (
        f"#!{sys.executable}\nimport json, os, sys\nfrom pathlib import Path\n"
        f"root = Path({str(tmp_path)!r})\nbroken = os.environ.get('BROKEN')\n"
    )
    for name, code in (("nix", NIX), ("nix-store", NIX_STORE), ("nixos-test-driver", DRIVER)):
        (tmp_path / "bin" / name).write_text(prelude + code)
        (tmp_path / "bin" / name).chmod(0o755)
    (tmp_path / "manifest").write_text(json.dumps([NEWER, MANIFEST, UNPACKAGED]))
    monkeypatch.setenv("NETPROOF_MANIFEST", str(tmp_path / "manifest"))
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)


def test_no_arguments_measure_and_record(capsys):
    assert cli.run([]) == 0
    (folder,) = Path("results").iterdir()
    results = json.loads((folder / "results.json").read_text())
    assert results["format_version"] == 1
    assert results["complete"]
    assert results["package_drift"] == MANIFEST["package_drift"]
    assert [run["kernel"]["variant"] for run in results["runs"]] == ["stock", "patched"]

    report = (folder / "report.txt").read_text()
    assert report in capsys.readouterr().out
    assert "delay 1,000 ms 10 ms 100x 3" in " ".join(report.split())
    assert "emulated" in report
    assert "gcc is 2, not 1" in report
    assert "dut stalled before init" in report


def test_a_failed_benchmark_keeps_what_it_measured(monkeypatch, capsys):
    monkeypatch.setenv("CRASHES", "stock")
    assert cli.run(["bench", "--out", "a folder; $(x)"]) == 1
    assert "the guest panicked" in capsys.readouterr().err
    results = json.loads(Path("a folder; $(x)/results.json").read_text())
    assert not results["complete"]
    assert results["runs"][0]["measurements"]


def test_results_are_never_overwritten(capsys):
    assert cli.run(["--out", "out"]) == 0
    first = Path("out/results.json").read_text()
    assert cli.run(["--out", "out"]) == 1
    assert "already holds results" in capsys.readouterr().err
    assert Path("out/results.json").read_text() == first


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bench", "dmeo"], "no scenario named 'dmeo'; choose from: demo"),
        (["bench", "--out", "manifest/x"], "cannot write results to manifest/x"),
        (["build", "fast"], "choose from: debug, patched, stock"),
        (
            ["build", "--linux", "7.3.8"],
            "no version of Linux named '7.3.8'; choose from: 7.3, 6.12",
        ),
        (["build", "--linux", "6.18"], "no source for Linux 6.18; give a tree with --source"),
        (["--source", "manifest"], "manifest is not a folder"),
        (["--source", "bin"], "cannot read bin/Makefile"),
        (["--beside", "7"], "no version of Linux named '7'"),
        (["--beside", "6.12"], "stock 6.12 is measured anyway"),
        (["check", "unti"], "no check named 'unti'"),
        (["check", "--quick", "demo"], "each needs a kernel"),
    ],
)
def test_bad_input_is_refused_before_any_build(capsys, arguments, message):
    assert cli.run(arguments) == 1
    assert message in capsys.readouterr().err
    assert not Path("calls").exists()


def test_build_ends_with_the_folder(tmp_path, capsys):
    assert cli.run(["build", "debug"]) == 0
    assert capsys.readouterr().out == f"{tmp_path}\n"
    assert "#old.kernels.debug " in Path("calls").read_text()


@pytest.mark.parametrize(
    ("arguments", "broken", "last_line"),
    [
        ([], "", "3 passed, 0 failed"),
        ([], "demo-stock", "2 passed, 1 failed"),
        ([], "no check", "3 passed, 1 failed"),
        (["--quick"], "demo", "1 passed, 0 failed"),
        (["demo", "demo-stock", "demo-debug"], "patched", "2 passed, 1 failed"),
    ],
)
def test_check_counts(monkeypatch, capsys, arguments, broken, last_line):
    monkeypatch.setenv("BROKEN", broken)
    status = cli.run(["check", *arguments])
    assert capsys.readouterr().out.splitlines()[-1] == last_line
    assert (status == 0) == last_line.endswith(" 0 failed")
    assert Path("calls").read_text().startswith("build" if arguments else "flake check")


def test_a_control_gets_a_column_and_no_ratio(capsys):
    manifest = MANIFEST | {"checks": [*MANIFEST["checks"], "demo-controls"]}
    Path("manifest").write_text(json.dumps([manifest]))
    assert cli.run([]) == 0
    report = " ".join(capsys.readouterr().out.split())
    assert "n control delay 1,000 ms 10 ms 100x 3 10 ms" in report
    assert "deliberate regression" in report
    assert cli.run(["check", "demo"]) == 0
    assert "pass  demo-controls" in capsys.readouterr().out


def test_another_version_is_checked_by_its_own_outputs(capsys):
    assert cli.run(["check", "--linux", "7.3"]) == 0
    assert capsys.readouterr().out.endswith("3 passed, 0 failed\n")
    calls = Path("calls").read_text()
    assert "#new.checks.demo-patched " in calls
    assert "#old" not in calls


def test_another_versions_stock_kernel_gets_a_column_and_leaves_the_ratio(capsys):
    assert cli.run(["--beside", "7.3"]) == 0
    report = " ".join(capsys.readouterr().out.split())
    assert "n stock 7.3 delay 1,000 ms 10 ms 100x 3 500 ms" in report
    assert "#new.checks.demo-stock.driver " in Path("calls").read_text()


def tree_with(makefile, *files):
    (tree := Path("my ${tree}")).mkdir()
    (tree / "Makefile").write_text(makefile)
    for name in files:
        (tree / name).touch()
    return tree


@pytest.mark.parametrize("makefile", [MAKEFILE, MAKEFILE.replace("\n", "\r\n")])
def test_a_tree_chooses_the_version_and_reaches_nix_as_data(makefile):
    tree = tree_with(makefile)
    assert cli.run(["build", "--source", str(tree)]) == 0
    arguments, _, given = Path("calls").read_text().splitlines()[-1].partition(" --impure ")
    assert "#given.kernels.patched " in arguments
    assert json.loads(given) == {
        "path": f"/store{tree.resolve()}",
        "version": "6.18",
        "release": "6.18.7",
    }


def test_a_tree_of_the_default_version_is_not_left_to_flake_check():
    tree = tree_with(MAKEFILE.replace("18", "12"))
    assert cli.run(["check", "--source", str(tree)]) == 0
    assert "#old.checks.demo-patched " in Path("calls").read_text()


@pytest.mark.parametrize(
    ("makefile", "files", "flags", "message"),
    [
        ("all:\n", [], [], "its Makefile sets no VERSION"),
        (MAKEFILE, [".config"], [], "has been built in: it has .config"),
        (MAKEFILE, [], ["--linux", "7.3"], "holds Linux 6.18.7, not 7.3"),
        (MAKEFILE.replace("18", "6"), [], [], "no version of Linux named '6.6'"),
    ],
)
def test_a_wrong_tree_is_refused_before_it_is_copied(capsys, makefile, files, flags, message):
    assert cli.run(["build", "--source", str(tree_with(makefile, *files)), *flags]) == 1
    assert message in capsys.readouterr().err
    assert not Path("calls").exists()
