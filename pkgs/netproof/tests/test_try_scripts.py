"""`try` with a user's own tests, on the mock platform."""

import json
import re
from pathlib import Path

import pytest
from tiny_source import DIFF, FIRST_MAIL, SECOND, given, write

from netproof.cli import main

pytestmark = pytest.mark.usefixtures("platform", "source")

SCRIPT = "#!/bin/sh\nip link\n"


@pytest.fixture
def verdict(capsys, monkeypatch):
    def verdict(*arguments, **environment):
        write({"in": DIFF, "second": SECOND})
        if not Path("repro.sh").exists():
            write({"repro.sh": SCRIPT})
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        status = main.run(["try", *arguments, "--out", "out"])
        printed = capsys.readouterr()
        return f"{status} {(printed.out or printed.err).splitlines()[-1]}"

    return verdict


def requests():
    return [json.loads(line.split(" ", 2)[2]) for line in Path("boots").read_text().splitlines()]


@pytest.mark.parametrize(
    ("flags", "environment", "expected"),
    [
        ([], {"FAILS": "without"}, "0 Verdict: good: repro.sh fails without your change"),
        ([], {"FAILS": "with"}, "1 Verdict: bad: repro.sh does not pass"),
        ([], {"FAILS": "with without"}, "1 Verdict: bad: repro.sh fails with your change, as"),
        ([], {}, "125 Verdict: undecided: repro.sh passes without your change too"),
        (["--guard"], {}, "0 Verdict: good"),
        (["--guard"], {"FAILS": "with without"}, "1 Verdict: bad"),
        ([], {"FAILS": "without", "WARNS": "with"}, "1 Verdict: bad: repro.sh fails with your"),
        (["--guard"], {"WARNS": "without"}, "125 Verdict: untestable"),
        (["--guard"], {"CRASHES": "with"}, "1 Verdict: bad: repro.sh fails with your change: the"),
        ([], {"HANGS": "without"}, "125 Verdict: untestable"),
        ([], {"KILLED": "without"}, "125 Verdict: untestable"),
        ([], {"FIGURES": "1", "SLOW": "without"}, "0 Verdict: good"),
        ([], {"FIGURES": "1", "SLOW": "with"}, "1 Verdict: bad: delay is worse"),
        (["--rounds", "3"], {"FIGURES": "1"}, "125 Verdict: undecided: repro.sh passes without"),
        (["--debug"], {"FIGURES": "1", "SLOW": "without"}, "125 Verdict: undecided"),
    ],
)
def test_what_a_script_shows(verdict, flags, environment, expected):
    assert verdict("in", "--script", "repro.sh", *flags, **environment).startswith(expected)
    assert all("script" in each for each in requests())
    assert (given()["wide"], given()["debug"]) == (True, "--debug" in flags)


def test_a_script_that_passes_does_not_excuse_a_scenario_that_was_asked_for(verdict):
    printed = verdict("in", "--script", "repro.sh", "--guard", "-s", "demo", SLOW="with")
    assert printed == "1 Verdict: bad: delay is worse"


@pytest.mark.parametrize(
    "content",
    [
        SCRIPT.replace("\n", "\r\n"),
        "\ufeff" + SCRIPT,
        SCRIPT.encode("utf-16"),
        SCRIPT[:-1],
        "\n" + SCRIPT,
    ],
)
def test_a_script_is_run_as_a_clean_one(verdict, content):
    write({"my $(dir)/a b.sh": content})
    verdict("in", "--script", "my $(dir)/a b.sh")
    script = requests()[0]["script"]
    assert (Path(script["file"]).read_text(), script["command"]) == (SCRIPT, ["./a b.sh"])


@pytest.mark.parametrize(
    ("line", "topology", "clock"),
    [
        ("", "one-node", "wall"),
        ("#netproof:  Peer ", "two-nodes", "wall"),
        ("# netproof: instruction-clock", "one-node", "instructions"),
    ],
)
def test_a_script_gets_what_it_asks_for(verdict, line, topology, clock):
    write({"repro.sh": f"{line}\ntrue\n"})
    verdict("in", "--script", "repro.sh")
    assert f"checks.{topology}-trial.driver" in Path("calls").read_text()
    assert [each["clock"] for each in requests()] == [clock, clock]
    assert requests()[0]["script"]["command"] == ["bash", "./repro.sh"]


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("\n", [], "repro.sh is empty"),
        ("true\n# netproof: pear\n", [], "repro.sh:2: a script can ask for peer"),
        ("# netproof: peer, instruction-clock\n", [], "runs one node alone"),
        ("true\rfalse\r", [], "bare carriage return"),
        (b"\x89PNG\0", [], "neither a script nor a program"),
        (SCRIPT, ["--script", "gone"], "cannot read gone"),
        (SCRIPT, ["--script", "demo/../repro.sh"], "two of the tests are named repro.sh"),
        (SCRIPT, ["--selftest", "net/fib.sh"], "did you mean net/fibs.sh?"),
        (SCRIPT, ["--selftest", "../x.sh"], "expects a path in tools/testing/selftests"),
        (SCRIPT, ["--selftest", "'"], "expects a name and its arguments"),
    ],
)
def test_a_bad_test_is_refused_before_any_kernel_is_built(verdict, content, flags, message):
    write({"repro.sh": content, "source/tools/testing/selftests/net/fibs.sh": ""})
    printed = verdict("in", "--script", "repro.sh", *flags)
    assert printed.startswith("128 ")
    assert message in printed
    assert not Path("calls").exists() or "kernels." not in Path("calls").read_text()


@pytest.mark.parametrize("name", ["net/new.sh", "net:new.sh", "tools/testing/selftests/net/new.sh"])
def test_a_patch_brings_its_own_selftest(verdict, name):
    added = "--- /dev/null\n+++ b/tools/testing/selftests/net/new.sh\n@@ -0,0 +1 @@\n+true\n"
    write({"test": added})
    printed = verdict("in", "test", "--selftest", f"{name} -t 'a b'", FAILS="without")
    assert printed.startswith("0 Verdict: good: net/new.sh -t 'a b' fails without")
    first, second = (each["script"] for each in requests())
    assert first == second
    assert first["command"][-3:] == ["./new.sh", "-t", "a b"]


def write_optional_qdisc():
    write(
        {
            "source/net/Makefile": "obj-$(CONFIG_DEV) += dev.o\nobj-$(CONFIG_Q) += sch_q.o\n",
            "source/net/Kconfig": 'config DEV\n\tbool "d"\nconfig Q\n\ttristate "q"\n',
        }
    )


def test_a_patch_to_code_that_is_not_built_is_untestable(verdict):
    write_optional_qdisc()
    assert verdict("in") == (
        "125 Verdict: untestable: this kernel does not build net/dev.c; add --config CONFIG_DEV=y"
    )


def test_a_missing_module_is_named_with_its_flag(verdict):
    write_optional_qdisc()
    write({"source/net/Makefile": "obj-$(CONFIG_Q) += sch_q.o\n"})
    printed = verdict("in", "--script", "repro.sh", FAILS="with without", MISSING="x net-sch-q")
    assert printed.endswith("repro.sh needs what this kernel lacks; add --config CONFIG_Q=m")


def test_beside_a_script_the_config_amends_both_kernels(verdict):
    write({"new": "--- /dev/null\n+++ b/net/Kconfig\n@@ -0,0 +1,2 @@\n+config NEW\n+\tbool\n"})
    write({"fragment": "CONFIG_NEW=y\nCONFIG_A=y\n"})
    verdict("new", "--script", "repro.sh", "--config", "fragment")
    assert Path(*given()["fragments"]).read_text() == "CONFIG_NEW=y\nCONFIG_A=y\n"
    assert Path(*given()["earlier_fragments"][0]).read_text() == "CONFIG_A=y\n"


def test_a_config_alone_is_what_a_script_judges(verdict):
    verdict("--config", "CONFIG_A=y", "--script", "repro.sh")
    assert Path(*given()["fragments"]).read_text() == "CONFIG_A=y\n"
    assert given()["earlier_fragments"] == []


@pytest.mark.parametrize(
    ("fails", "expected"),
    [
        ("no-cure-1", "0 Verdict: good: your change cures it_works"),
        ("", "125 Verdict: undecided: it_works shows its cure without your change too"),
        ("with", "1 Verdict: bad: it_works shows no cure"),
        ("without", "125 Verdict: undecided: it_works shows no symptom"),
    ],
)
def test_a_proof_in_a_folder_demands_its_cure(verdict, fails, expected):
    checks = Path("demo/checks.py").read_text().replace("guard", "cure")
    write({"my own/checks.py": checks, "my own/__init__.py": "", "my own/topology.nix": ""})
    assert verdict("in", "-s", "my own", FAILS=fails).startswith(expected)
    assert sorted(each["cured"] for each in requests()[:2]) == [False, True]
    assert "checks.my-own-trial.driver" in Path("calls").read_text()


def test_each_patch_gets_the_figures_that_it_moved(verdict):
    assert verdict("in", "second", "--each", SLOW="after-patch-1").startswith("0 ")
    first, second = Path("out/report.txt").read_text().split("[1/2] in")[1].split("[2/2] second")
    assert "0 better, 1 worse" in first
    assert "1 better, 0 worse" in second


def test_a_kernel_in_between_that_fails_does_not_stop_the_measuring(verdict):
    flags = ["--script", "repro.sh", "--each", "--guard"]
    printed = verdict("in", "second", *flags, FIGURES="1", FAILS="after-patch-1", SLOW="with")
    assert printed == "1 Verdict: bad: delay is worse"


def test_a_worse_figure_says_where(verdict):
    assert verdict("in", SLOW="with") == "1 Verdict: bad: delay is worse"
    above, _, shift = Path("out/report.txt").read_text().partition("time moved most in:\n")
    assert re.fullmatch(r"  Worse in the step \w+: delay", above.splitlines()[-2])
    assert shift.splitlines()[1].split() == ["planted", "100", "ms", "900", "ms", "+800.0", "ms"]
    assert "steady" not in shift


def test_a_trace_gets_its_lines(verdict):
    verdict("in", "--only", "check", WARNS="with")
    trace = Path("out/demo-with/checks/trace.txt").read_text()
    assert trace.endswith("dev_open+0x11/0x40 at net/core/dev.c:7\n")


@pytest.mark.parametrize(
    ("warning", "broken", "expected"),
    [
        ("", "", "0 Verdict: good: lint finds nothing"),
        ("net/dev.c:2: unused\n", "", "1 Verdict: bad: lint finds fault with second"),
        ("", "kernels.trial-1", "1 Verdict: bad: lint finds fault with mail"),
    ],
)
def test_lint_names_the_patch(verdict, warning, broken, expected):
    write({f"lint/{number}.{tool}": "" for number in "12" for tool in ("checkpatch", "warnings")})
    write({"lint/2.warnings": warning, "mail": FIRST_MAIL.replace(" 1/2", "")})
    assert verdict("mail", "second", "--lint", BROKEN=broken) == expected
    assert warning in Path("out/report.txt").read_text()
    assert not Path("boots").exists()
    mails = [file.read_text() for file in Path("store").glob("*mail")]
    assert broken or any(each.startswith("Subject: [PATCH] one\n\nWhy.\n---\n") for each in mails)


def test_a_piped_script_gives_its_own_status_and_output(monkeypatch, capsys):
    write({"in": DIFF, "piped": "true\n"})
    monkeypatch.setenv("FAILS", "shell")
    with Path("piped").open() as piped:
        monkeypatch.setattr("sys.stdin", piped)
        assert main.run(["shell", "in"]) == 3
    assert capsys.readouterr().out == "its output\n"
    assert "checks.one-node-trial.driver" in Path("calls").read_text()


def test_build_takes_a_kernel_and_patches():
    write({"in": DIFF})
    assert main.run(["build", "stock", "in", "--wide"]) == 0
    assert (given()["base"], given()["wide"], len(given()["patches"])) == ("stock", True, 1)
    assert "kernels.trial " in Path("calls").read_text()
