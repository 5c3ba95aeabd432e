"""`try`, with real git, on a tiny source tree and a mock platform."""

import gzip
import io
import shutil
import subprocess
from pathlib import Path

import pytest
from mock_platform import MAKEFILE
from tiny_source import (
    BODY,
    COVER,
    DIFF,
    FIRST_MAIL,
    GIT_DIFF,
    ORIGINAL,
    PATCHED,
    SECOND,
    SECOND_MAIL,
    given,
    mail,
    write,
)

from netproof.cli import main

pytestmark = pytest.mark.usefixtures("platform", "source")


def run(*arguments):
    return main.run(["try", "--only", "check", *arguments])


def built_from(name="net/dev.c"):
    """Apply what Nix was given, as a kernel build does."""
    shutil.copytree("source", "built")
    for patch in given()["patches"]:
        subprocess.run(["patch", "-sp1", "-F0", "-dbuilt", "-i", patch["path"]], check=True)
    return Path("built", name).read_text()


@pytest.mark.parametrize(
    "content",
    [
        DIFF,
        GIT_DIFF,
        GIT_DIFF[:-1],
        GIT_DIFF.replace("\n", "\r\n"),
        "\ufeff" + GIT_DIFF,
        GIT_DIFF.replace("\n", "\r\n").encode("utf-16"),
        GIT_DIFF.replace(" a/", " ").replace(" b/", " "),
        DIFF.replace("a/net/dev.c", "net/dev.c.orig\t2026-01-01").replace("b/net", "net"),
        DIFF.replace(" a/", " /home/me/linux.orig/").replace(" b/", " /home/me/linux/"),
        DIFF.replace("-19,3 +19,3", "-12,3 +12,3"),
        FIRST_MAIL,
        pytest.param(gzip.compress(FIRST_MAIL.encode()), id="gzip"),
        "".join(f"\x1b[1m{line}\x1b[m\n" for line in GIT_DIFF.splitlines()),
        "\ufeff" + FIRST_MAIL.replace("\n", "\r\n"),
        FIRST_MAIL.partition("\n")[2],
        mail("[PATCH] one", BODY, "quoted-printable"),
        mail("[PATCH] one", BODY, "base64"),
        mail("[PATCH] one", BODY.replace("\n", "\r\n"), "base64"),
    ],
)
def test_every_form_gives_the_same_source(content):
    write({"my $(patch) '1'.patch": content})
    before = Path("my $(patch) '1'.patch").read_bytes()
    assert run("my $(patch) '1'.patch") == 0
    assert built_from() == PATCHED
    assert Path("my $(patch) '1'.patch").read_bytes() == before
    assert Path("source/net/dev.c").read_text() == ORIGINAL


@pytest.mark.parametrize(
    "files",
    [
        {"in": COVER + FIRST_MAIL + SECOND_MAIL},
        {"in": SECOND_MAIL + mail("Re: [PATCH 1/2] one", f"Or:\n{DIFF}") + FIRST_MAIL + COVER},
        {"in/0000-cover.patch": COVER, "in/0001.patch": FIRST_MAIL, "in/0002.patch": SECOND_MAIL},
        {"in/a.eml": SECOND_MAIL, "in/b.eml": FIRST_MAIL},
        {
            "in/series": "# why\r\nz one\r\n\r\na.diff -p0 # how\r\n",
            "in/z one": DIFF,
            "in/a.diff": SECOND.replace(" a/", " ").replace(" b/", " "),
        },
    ],
)
def test_a_series_keeps_its_order(files):
    write(files)
    assert run("in") == 0
    assert built_from() == PATCHED.replace("two", "zwei")


def test_standard_input_is_an_operand(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(FIRST_MAIL.encode())))
    assert run("-", "-") == 128
    assert run("-") == 0
    assert built_from() == PATCHED
    assert given()["patches"][0]["name"] == "standard input"


def test_a_range_of_commits():
    shutil.copytree("source", "linux")
    git = ["git", "-C", "linux", "-c", "user.name=a", "-c", "user.email=a@example.invalid"]
    subprocess.run([*git, "init", "-q"], check=True)
    for content in (ORIGINAL, PATCHED, PATCHED.replace("two", "zwei")):
        write({"linux/net/dev.c": content})
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-qm", "step"], check=True)
    assert run("--repo", "linux", "--commits", "HEAD~2..") == 0
    assert built_from() == PATCHED.replace("two", "zwei")


def test_a_rename_and_a_new_file():
    rename = (
        "diff --git a/net/dev.c b/net/core.c\nsimilarity index 100%\n"
        "rename from net/dev.c\nrename to net/core.c\n"
    )
    write({"1": rename, "2": "--- /dev/null\n+++ b/net/new/file.c\n@@ -0,0 +1 @@\n+new\n"})
    assert run("1", "2") == 0
    assert built_from("net/core.c") == ORIGINAL
    assert Path("built/net/new/file.c").read_text() == "new\n"
    assert not Path("built/net/dev.c").exists()


def new_file(path, header=""):
    return f"{header}--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+new\n"


@pytest.mark.parametrize("prefix", ["b/", "", "linux/"])
@pytest.mark.parametrize("path", ["net/new.c", "net/new/Makefile"])
def test_a_new_file_lands_where_it_is_meant(prefix, path):
    write({"in": new_file(path).replace("b/", prefix)})
    assert run("in") == 0
    assert built_from(path) == "new\n"


def test_a_change_without_hunks_names_its_file():
    write({"in": "diff --git a/net/dev.c b/net/dev.c\nold mode 100644\nnew mode 100755\n"})
    assert run("in") == 0
    assert built_from() == ORIGINAL
    assert Path("built/net/dev.c").stat().st_mode & 0o100
    assert "\n--- a/net/dev.c\n" in Path(given()["patches"][0]["path"]).read_text()


def test_a_tree_of_an_unknown_version_is_skipped():
    write({"tree/Makefile": MAKEFILE.replace("18", "11")})
    assert run("--tree", "tree") == 125


@pytest.mark.parametrize(
    ("content", "status", "message"),
    [
        (DIFF.replace("line = 21", "other"), 125, "net/dev.c, hunk 2: @@ -19,3 +19,3 @@"),
        (DIFF.replace("dev.c", "gone.c"), 125, "net/gone.c: No such file"),
        (DIFF.replace("\n line = 3;", "\nline = 3;"), 128, "in is damaged"),
        ("Dear all,\n", 128, "in is not a patch"),
        (DIFF.replace("line = 21", "line\t= 21"), 128, "in differs from the source in whitespace"),
        (DIFF.replace("line = ", "line\xa0= "), 128, "in whitespace"),
        (DIFF[: DIFF.index("@@")] + "@@ -5,0 +6 @@\n+new\n", 128, "without context"),
        (DIFF[: DIFF.index("@@")] + "@@ -2 +2 @@\n-line = 2;\n+new\n", 128, "without context"),
        pytest.param(gzip.compress(DIFF.encode())[:-9], 128, "damaged gzip", id="cut"),
        pytest.param(gzip.compress(bytes(17 << 20), 1), 128, "over 16 MiB", id="large-gzip"),
        (GIT_DIFF.replace("\n", "  \n"), 128, "spaces at the ends of its lines"),
        (DIFF.replace("two", "two\0"), 128, "holds a NUL byte"),
        (COVER, 128, "in is not a patch"),
        (b"", 128, "in is not a patch"),
        (b"\x7fELF\0\xff", 128, "in is not a patch"),
        pytest.param(bytes((16 << 20) + 1), 128, "over 16 MiB", id="large"),
        (new_file("../outside"), 128, "reaches outside the kernel tree: ../outside"),
        (new_file(".git/config"), 128, "reaches outside"),
        (new_file("net/\x1b[2J"), 128, "cannot take: 'net/\\x1b[2J"),
        (new_file("l", "diff --git a/l b/l\nnew file mode 120000\n"), 128, "more than text files"),
    ],
)
def test_a_bad_patch_is_refused_before_any_kernel_is_built(capsys, content, status, message):
    write({"in": content})
    assert run("in") == status
    assert message in capsys.readouterr().err
    assert not Path("calls").exists() or "driver" not in Path("calls").read_text()
    assert not Path("results").exists()


def test_a_quilt_series_stays_in_its_folder(capsys):
    write({"in/series": "../other\n", "other": DIFF})
    assert run("in") == 128
    assert "in/series:1: ../other is outside" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("diff", "tried", "fitting"),
    [(DIFF.replace("two", "deux"), "patched", "stock"), (SECOND, "stock", "patched")],
)
def test_a_patch_for_the_other_kernel_is_told_so(capsys, diff, tried, fitting):
    write({"ours": DIFF, "series": "ours", "in": diff})
    assert run("in", "--on", tried) == 125
    printed = capsys.readouterr()
    assert f"give --on {fitting}" in printed.err
    assert printed.out.endswith("Verdict: untestable: in does not apply\n")
    assert run("in", "--on", fitting) == 0


def test_a_patch_that_fits_neither_kernel_gets_no_hint(capsys):
    write({"ours": DIFF, "series": "ours", "in": DIFF.replace("= 3;", "= other;")})
    assert run("in") == 125
    assert "--on" not in capsys.readouterr().err


def test_a_patch_of_our_series_is_already_applied_except_on_stock(capsys):
    write({"in": DIFF, "series": "in"})
    assert run("in") == 125
    assert "in is already applied" in capsys.readouterr().err
    assert run("in", "--on", "stock") == 0


@pytest.mark.parametrize("is_checkout", [False, True])
def test_a_tree_becomes_a_diff(is_checkout, monkeypatch):
    shutil.copytree("source", "tree")
    write({"tree/net/dev.c": PATCHED, "tree/net/new.c": "new\n", "tree/logo": b"\0"})
    if is_checkout:
        write({"tree/.gitignore": ".config\n*.cmd\n", "tree/.config": "", "tree/net/a.cmd": "x\n"})
        subprocess.run(["git", "init", "-q", "tree"], check=True)
        monkeypatch.setenv("GIT_DIR", str(Path("tree/.git").resolve()))
    assert run("--tree", "tree") == 0
    assert built_from() == PATCHED
    assert sorted(each.name for each in Path("built/net").iterdir()) == ["dev.c", "new.c"]
    assert (given()["base"], given()["keeps_series"]) == ("stock", False)
    assert not Path("tree/.git/index").exists()


def test_a_tree_of_another_release_is_built_as_that_release():
    shutil.copytree("source", "tree")
    write({"tree/net/dev.c": PATCHED})
    assert run("--tree", "tree", "--out", "same") == 0
    assert given()["release"] is None
    write({"tree/Makefile": MAKEFILE.replace("18", "12").replace("= 7", "= 9")[:-1] + " -rc1\n"})
    assert run("--tree", "tree", "--out", "other") == 0
    assert given()["release"] == "6.12.9-rc1"


def test_a_fragment_is_tidied_or_refused_by_line(capsys):
    write({"good": "\ufeff# why\r\nCONFIG_A=y \r\n# CONFIG_B is not set", "bad": "\nA=y\n"})
    assert run("--config", "good") == 0
    assert Path(*given()["fragments"]).read_text() == "CONFIG_A=y\n# CONFIG_B is not set\n"
    assert run("--config", "bad") == 128
    assert "bad:2: expected CONFIG_NAME=value" in capsys.readouterr().err


def test_a_symbol_must_be_in_the_source_or_in_a_patch(capsys):
    kconfig = "--- /dev/null\n+++ b/net/Kconfig\n@@ -0,0 +1,2 @@\n+config NEW\n+\tbool\n"
    write({"in": kconfig, "fragment": "CONFIG_NEW=n\n"})
    assert run("--config", "fragment") == 125
    assert "fragment:1: this kernel has no CONFIG_NEW" in capsys.readouterr().err
    assert run("in", "--config", "fragment") == 0


def test_a_whole_config_gives_only_its_choices():
    header = "#\n# Automatically generated file; DO NOT EDIT.\n"
    write({"whole": f"{header}CONFIG_GCC_VERSION=90400\nCONFIG_GONE=y\nCONFIG_B=y\n"})
    assert run("--config", "whole") == 0
    assert Path(*given()["fragments"]).read_text() == "CONFIG_B=y\n"


@pytest.mark.parametrize("line", ["#CONFIG_B is not set", "#\xa0CONFIG_B\xa0is  not\tset"])
def test_an_oddly_spaced_line_still_turns_its_symbol_off(line):
    write({"fragment": f"CONFIG_A=y\n{line}\n"})
    assert run("--config", "fragment") == 0
    assert Path(*given()["fragments"]).read_text() == "CONFIG_A=y\n# CONFIG_B is not set\n"


@pytest.mark.parametrize(
    ("environment", "status", "verdict"),
    [
        ({}, 0, "good"),
        ({"SLOW": "without"}, 0, "good"),
        ({"SLOW": "with"}, 1, "bad: delay is worse"),
        ({"FAILS": "with"}, 1, "bad: it_works fails"),
        ({"CRASHES": "with"}, 1, "bad: a run of demo fails"),
        ({"WARNS": "with"}, 1, "bad: a run of demo fails"),
        ({"CRASHES": "with without"}, 125, "untestable"),
        ({"FAILS": "with without"}, 125, "untestable"),
        ({"CRASHES": "without"}, 125, "untestable"),
        ({"HANGS": "with"}, 125, "untestable"),
        ({"KILLED": "with"}, 125, "untestable"),
        ({"BROKEN": "kernels.trial"}, 125, "untestable"),
    ],
)
def test_exit_statuses_suit_a_bisection(monkeypatch, capsys, environment, status, verdict):
    write({"in": DIFF})
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert main.run(["try", "in"]) == status
    assert capsys.readouterr().out.splitlines()[-1].startswith(f"Verdict: {verdict}")


def rounds_booted():
    return Path("boots").read_text().count("with round-")


@pytest.mark.parametrize(
    ("arguments", "noisy", "status", "rounds"),
    [
        ([], "", 0, [2]),
        ([], "without", 0, range(3, 9)),
        (["--rounds", "1"], "", 125, [1]),
        (["--rounds", "2"], "without", 125, [2]),
        (["--rounds", "1", "--budget", "1"], "", 0, [2]),
    ],
)
def test_boots_are_spent_until_the_verdict_is_clear(monkeypatch, arguments, noisy, status, rounds):
    write({"in": DIFF})
    monkeypatch.setenv("NOISY", noisy)
    assert main.run(["try", "in", *arguments]) == status
    assert rounds_booted() in rounds


def test_no_round_starts_that_would_pass_the_budget(monkeypatch):
    write({"in": DIFF})
    monkeypatch.setenv("NOISY", "without")
    monkeypatch.setattr("netproof.program.experiment.Experiment.seconds_for", lambda *_: 61)
    assert main.run(["try", "in", "--budget", "1", "--out", "out"]) == 125
    assert rounds_booted() == 2
    opening = "Verdict: undecided: a slowdown is not ruled out in: delay."
    assert Path("out/report.txt").read_text().startswith(opening)


@pytest.mark.parametrize(
    ("cause", "verdict"), [("FAILS", "it_works fails"), ("CRASHES", "a run of demo fails")]
)
def test_a_failed_check_ends_the_counting_beside_it(monkeypatch, capsys, cause, verdict):
    counted = "benchmarks.use_instruction_clock('dut')\n@benchmarks.add\ndef cost(nodes): ...\n"
    write({"in": DIFF, "demo/benchmarks.py": Path("demo/benchmarks.py").read_text() + counted})
    monkeypatch.setenv("ENDLESS", "1")
    monkeypatch.setenv(cause, "with")
    assert main.run(["try", "in"]) == 1
    assert capsys.readouterr().out.endswith(f"Verdict: bad: {verdict}\n")
    boots = Path("boots").read_text()
    assert "round-1-instructions" in boots
    assert "without checks" in boots
    assert "wall" not in boots


@pytest.mark.parametrize(
    "arguments",
    [[], ["missing"], ["in", "--tree", "."], ["in", "-s", "dmeo"], ["--typo"], ["--image", "in"]],
)
def test_wrong_usage_stops_a_bisection(arguments):
    write({"in": DIFF})
    assert main.run(["try", *arguments]) == 128
