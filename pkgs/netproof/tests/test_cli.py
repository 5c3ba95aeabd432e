"""The commands, against mocks of Nix and of a test driver."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from mock_platform import MAKEFILE, MANIFEST

from netproof.cli import main

pytestmark = pytest.mark.usefixtures("platform")


def test_no_arguments_measure_and_record(capsys):
    assert main.run([]) == 0
    (folder,) = Path("results").iterdir()
    results = json.loads((folder / "results.json").read_text())
    assert results["format_version"] == 2
    assert results["complete"]
    assert results["package_drift"] == MANIFEST["package_drift"]
    assert [run["side"][0] for run in results["runs"]] == list("sppssp")
    assert "100x" in (folder / "report.html").read_text()

    report = (folder / "report.txt").read_text()
    assert report in capsys.readouterr().out
    assert "delay 1,000 ms 10 ms 100x 88.8..113 better" in " ".join(report.split())
    assert "emulated" in report
    assert "gcc is 2, not 1" in report
    assert "dut had a bad start" in report


def test_the_users_accelerator_reaches_the_checks(monkeypatch, capsys):
    monkeypatch.setenv("NETPROOF_ACCELERATOR", "tgc")
    assert main.run(["check", "demo"]) == 1
    assert "it must be kvm or tcg" in capsys.readouterr().err
    monkeypatch.setenv("NETPROOF_ACCELERATOR", "tcg")
    assert main.run(["check", "demo"]) == 0
    assert all("--impure" in call for call in Path("calls").read_text().splitlines())


def test_a_failed_benchmark_keeps_what_it_measured(monkeypatch, capsys):
    monkeypatch.setenv("CRASHES", "stock")
    assert main.run(["bench", "--out", "a folder; $(x)"]) == 1
    assert "the guest panicked" in capsys.readouterr().err
    results = json.loads(Path("a folder; $(x)/results.json").read_text())
    assert not results["complete"]
    assert results["runs"][0]["measurements"]


def test_a_scenario_without_benchmarks_is_refused_by_name_and_otherwise_passed_over(capsys):
    Path("bare").mkdir()
    Path("bare/__init__.py").touch()
    folders = MANIFEST["folders"] | {"bare": "bare"}
    manifest = MANIFEST | {"scenarios": list(folders), "folders": folders}
    Path("manifest").write_text(json.dumps([manifest]))
    assert main.run(["bench", "bare"]) == 1
    assert "no benchmarks" in capsys.readouterr().err
    assert main.run(["bench", "--rounds", "1", "--out", "out"]) == 0
    runs = json.loads(Path("out/results.json").read_text())["runs"]
    assert [run["scenario"] for run in runs] == ["demo", "demo"]


def test_a_scenario_that_does_not_load_is_refused_with_its_error(capsys):
    Path("demo/benchmarks.py").write_text("print('hello')\nbenchmarks = typo\n")
    assert main.run(["bench"]) == 1
    assert "benchmarks.py does not load" in (errors := capsys.readouterr().err)
    assert errors.endswith("NameError: name 'typo' is not defined. Did you mean: 'type'?\n")
    assert not Path("calls").exists()


def test_results_are_never_overwritten(capsys):
    assert main.run(["--out", "out"]) == 0
    first = Path("out/results.json").read_text()
    assert main.run(["--out", "out"]) == 1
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
        (["--clock", "instructions"], "none of the chosen benchmarks is on the clock"),
        (["--size", "thing=1"], "no size named 'thing'; choose from: things"),
        (["--step", "dealy"], "no step named 'dealy'; choose from: delay"),
        (["shell", "dmeo"], "no scenario named 'dmeo'; choose from: demo"),
        (["shell", "demo", "--node", "x"], "no node named 'x'; choose from: dut"),
        (["shell", "demo", "--peer"], "demo has nodes of its own"),
        (["shell", "--share", "manifest"], "--share takes a folder"),
        (["bench", "./bin"], "bin is not a scenario's folder: it has no __init__.py"),
        (["verify", "stres"], "no proof or group named 'stres'; choose from: debug, stress, demo"),
        (["verify", "debug", "--seed", "3"], "are for the stress proof"),
        (["check", "--junit", "manifest/x"], "cannot write manifest/x"),
        (["compare", "manifest"], "manifest is not a netproof result"),
        (["compare", "bin"], "cannot read bin/results.json"),
        (["check", "unti"], "no check named 'unti'"),
        (["check", "--quick", "demo"], "each needs a kernel"),
    ],
)
def test_bad_input_is_refused_before_any_build(capsys, arguments, message):
    assert main.run(arguments) == 1
    assert message in capsys.readouterr().err
    assert not Path("calls").exists()


def test_build_ends_with_the_folder(tmp_path, capsys):
    assert main.run(["build", "debug"]) == 0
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
    status = main.run(["check", *arguments])
    assert capsys.readouterr().out.splitlines()[-1] == last_line
    assert (status == 0) == last_line.endswith(" 0 failed")
    assert Path("calls").read_text().startswith("build" if arguments else "flake check")


def test_a_control_that_no_step_wants_is_passed_over(monkeypatch):
    manifest = MANIFEST | {"checks": [*MANIFEST["checks"], "demo-controls"]}
    Path("manifest").write_text(json.dumps([manifest]))
    monkeypatch.setenv("HAS_NO_STEP", "controls")
    assert main.run(["--full", "--rounds", "1", "--budget", "1"]) == 0
    assert "round-2" in Path("boots").read_text()


def test_a_control_gets_a_column_and_no_ratio(capsys):
    manifest = MANIFEST | {"checks": [*MANIFEST["checks"], "demo-controls"]}
    Path("manifest").write_text(json.dumps([manifest]))
    assert main.run(["--full"]) == 0
    report = " ".join(capsys.readouterr().out.split())
    assert "verdict control delay 1,000 ms 10 ms 100x 88.8..113 better 10 ms" in report
    assert "deliberate regression" in report
    assert main.run(["check", "demo"]) == 0
    assert "pass  demo-controls" in capsys.readouterr().out


def test_another_version_is_checked_by_its_own_outputs(capsys):
    assert main.run(["check", "--linux", "7.3"]) == 0
    assert capsys.readouterr().out.endswith("3 passed, 0 failed\n")
    calls = Path("calls").read_text()
    assert "#new.checks.demo-patched " in calls
    assert "#old" not in calls


def test_another_versions_stock_kernel_gets_a_column_and_leaves_the_ratio(capsys):
    assert main.run(["--beside", "7.3"]) == 0
    report = " ".join(capsys.readouterr().out.split())
    assert "verdict stock 7.3 delay 1,000 ms 10 ms 100x 88.8..113 better 500 ms" in report
    assert "#new.checks.demo-stock.driver " in Path("calls").read_text()


def test_the_report_opens_with_what_is_worse_and_ends_with_its_page(capsys, monkeypatch):
    monkeypatch.setenv("SLOW", "patched")
    assert main.run(["--out", "out"]) == 0
    printed = capsys.readouterr().out
    assert "0 better, 1 worse, 0 same, 0 inconclusive\n  worse in demo: delay\n" in printed
    assert printed.endswith("Report with charts: out/report.html\nResults and logs: out\n")


def test_check_takes_a_folder_but_a_checks_name_stays_that_check(capsys):
    shutil.copytree("demo", "my_own")
    Path("my_own/topology.nix").touch()
    Path("unit").mkdir()
    assert main.run(["check", "my_own", "unit"]) == 0
    assert "pass  my-own-stock\npass  my-own-patched\npass  unit\n" in capsys.readouterr().out


def test_the_report_opens_with_where_the_other_version_is_ahead(capsys, monkeypatch):
    monkeypatch.setenv("SLOW", "patched")
    assert main.run(["--beside", "7.3"]) == 0
    assert (
        "\nAgainst stock 7.3: 0 better, 1 worse, 0 same, 0 inconclusive\n  worse in demo: delay\n"
        in capsys.readouterr().out
    )


def test_only_the_benchmarks_on_the_chosen_clock_are_booted():
    with Path("demo/benchmarks.py").open("a") as file:
        file.write('benchmarks.use_instruction_clock("dut")\n@benchmarks.add\ndef cost(nodes): ...')
    assert main.run(["--clock", "instructions", "--rounds", "1"]) == 0
    boots = sorted(line.split()[:2] for line in Path("boots").read_text().splitlines())
    assert boots == [["patched", "round-1-instructions"], ["stock", "round-1-instructions"]]


def tree_with(makefile, *files):
    (tree := Path("my ${tree}")).mkdir()
    (tree / "Makefile").write_text(makefile)
    for name in files:
        (tree / name).touch()
    return tree


@pytest.mark.parametrize("makefile", [MAKEFILE, MAKEFILE.replace("\n", "\r\n")])
def test_a_tree_chooses_the_version_and_reaches_nix_as_data(makefile):
    tree = tree_with(makefile)
    assert main.run(["build", "--source", str(tree)]) == 0
    arguments, _, given = Path("calls").read_text().splitlines()[-1].partition(" --impure ")
    assert "#given.kernels.patched " in arguments
    assert json.loads(given) == {
        "path": f"/store{tree.resolve()}",
        "version": "6.18",
        "release": "6.18.7",
    }


@pytest.mark.parametrize(("extra", "release"), [("-rc3\r", "6.18.7-rc3"), ("$(X)", "6.18.7")])
def test_a_release_candidate_keeps_its_name(extra, release):
    tree = tree_with(MAKEFILE.replace("EXTRAVERSION =", f"EXTRAVERSION = {extra}"))
    assert main.run(["build", "--source", str(tree)]) == 0
    assert f'"release": "{release}"' in Path("calls").read_text()


def test_a_tree_of_the_default_version_is_not_left_to_flake_check():
    tree = tree_with(MAKEFILE.replace("18", "12"))
    assert main.run(["check", "--source", str(tree)]) == 0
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
    assert main.run(["build", "--source", str(tree_with(makefile, *files)), *flags]) == 1
    assert message in capsys.readouterr().err
    assert not Path("calls").exists()


def test_sizes_reach_every_run_and_a_profile_stays_out_of_the_figures():
    assert main.run(["--size", "things=7", "--rounds", "1", "--profile", "--out", "out"]) == 0
    boots = Path("boots").read_text().splitlines()
    assert ['"profile": true' in each for each in boots] == [False, False, True, True]
    assert all('"things": 7' in each for each in boots)
    assert len(json.loads(Path("out/results.json").read_text())["runs"]) == 2


def test_our_series_is_measured_around_the_patches_that_a_scenario_proves(capsys):
    assert main.run(["--each", "--out", "out"]) == 0
    steps = capsys.readouterr().out.partition("Patch by patch")[2]
    before, after = steps.split("[3/3] three")
    assert "[2/3] two" in before
    assert "0 better, 0 worse" in before
    assert "1 better, 0 worse" in after


def test_stock_against_itself_builds_no_other_kernel(capsys):
    assert main.run(["--against-itself"]) == 0
    assert "0 better, 0 worse, 1 same" in capsys.readouterr().out
    assert "patched" not in Path("calls").read_text()


def test_junit_holds_a_failures_log_as_text(monkeypatch):
    monkeypatch.setenv("BROKEN", "demo-stock")
    assert main.run(["check", "--junit", "reports/junit.xml"]) == 1
    suite = ElementTree.parse("reports/junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("3", "1")
    assert suite.find("testcase[@name='demo-stock']/failure").text == "<b> & \\x1b[2J went wrong"


@pytest.mark.parametrize(("command", "broken"), [("check", "demo-stock"), ("verify", "planted")])
def test_the_cause_of_each_failure_is_repeated_as_text(monkeypatch, capsys, command, broken):
    monkeypatch.setenv("BROKEN", broken)
    assert main.run([command]) == 1
    errors = capsys.readouterr().err
    assert errors.endswith(f"netproof: {broken} failed:\n<b> & \\x1b[2J went wrong\n")
    assert errors.count(" failed:") == 1


def test_verify_ends_with_a_table(monkeypatch, capsys):
    monkeypatch.setenv("BROKEN", "planted")
    assert main.run(["verify", "--seed", "7", "--builders", "ssh://there"]) == 1
    assert [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()] == [
        "debug demo-debug pass",
        "debug planted FAIL",
        "stress stress pass",
        "2 passed, 1 failed",
    ]
    build = Path("calls").read_text().splitlines()[0]
    assert "#old.proofs.stress " in build
    assert build.endswith('--builders ssh://there --impure {"seed": 7}')
