import json
import subprocess
from pathlib import Path

import mock_platform
import pytest

from netproof.cli import main
from netproof.export.mails import Mail

LONG = "net: a subject so long that git folds it over two lines of the mail's header"
# A name, a message, and the files as they are afterwards.
COMMITS = [
    ("common/helper", "net: add a helper\n\nFrom here on it is shared.", {"helper.c": b"help\n"}),
    ("demo/first", f"{LONG}\n\nThe reason.", {"dev.c": b"one\n2\nthree\n", "old.c": b""}),
    ("demo/second", "net: caf\u00e9\n\nNa\u00efve.", {"dev.c": b"one\n2\nthree\n\tf\xf6ur\x0c\n"}),
]
OUT = Path("outgoing/demo-6.12")


def git(*arguments):
    identity = ["-c", "user.name=netproof", "-c", "user.email=patches@netproof.invalid"]
    command = ["git", "-C", "tree", *identity, *arguments]
    return subprocess.run(command, check=True, capture_output=True).stdout


def commit(message, files):
    for name, content in files.items():
        Path("tree", name).write_bytes(content)
    git("add", ".")
    git("commit", "-m", message)


@pytest.fixture(autouse=True)
def series(platform, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    Path("tree").mkdir()
    git("init")
    commit("base", {"dev.c": b"one\ntwo\nthree\n", "old.c": b"gone\n"})
    git("tag", "base")
    patches = []
    for name, message, files in COMMITS:
        commit(message, files)
        file = git("format-patch", "-1", "--zero-commit", "-o", tmp_path / name).decode().strip()
        patches.append({"name": name, "file": file})
    Path("introduction").write_text("net: be quick\n\nIt is slow.\n\nAll gain.\n")

    def offering(manifest, release, patches):
        export = {"introduction": "introduction", "patches": patches}
        return manifest | {"exports": {"demo": export}, "export_release": release}

    manifests = [
        offering(mock_platform.MANIFEST, "6.12.9", patches),
        offering(mock_platform.UNPACKAGED, "6.18.7", patches[1:]),
    ]
    Path("manifest").write_text(json.dumps(manifests))


def test_git_am_rebuilds_each_commit(capsys):
    assert main.run(["export", "demo"]) == 0
    files = capsys.readouterr().out.split()
    names = ["0000-cover-letter", "0001-helper", "0002-first", "0003-second"]
    assert files == [f"{OUT}/{name}.patch" for name in names]
    history = ["log", "--format=%T %an %ad %B"]
    original = git(*history)
    git("reset", "--hard", "base")
    git("am", "--empty=drop", *(Path(file).resolve() for file in files))
    assert git(*history) == original
    assert not Path("calls").exists(), "Nix was started"


def test_the_cover_letter_describes_the_series():
    main.run(["export", "demo"])
    headers, _, body = (OUT / "0000-cover-letter.patch").read_text().partition("\n\n")
    assert "\nSubject: [PATCH 0/3] net: be quick\n" in headers
    assert body.startswith("It is slow.\n\nAll gain.\n\n")
    text = " ".join(body.split())
    assert "based on Linux 6.12.9. The first patch is needed" in text
    assert text.endswith(
        f"[1/3] net: add a helper [2/3] {LONG} [3/3] net: caf\u00e9"
        " dev.c | 3 ++- helper.c | 1 + old.c | 1 -"
        " 3 files changed, 3 insertions(+), 2 deletions(-)"
    )
    assert f"\nSubject: [PATCH 2/3] {LONG}\n" in (OUT / "0002-first.patch").read_text()


def test_numbers_are_padded_as_git_pads_them():
    assert b"[PATCH 02/15] title" in Mail(b"Subject: old", "title", b"").numbered(2, 15)


def test_a_version_without_a_source_goes_into_an_empty_folder(capsys):
    Path("empty").mkdir()
    assert main.run(["export", "demo", "--linux", "6.18", "--out", "empty"]) == 0
    assert "for Linux 6.18.7" in capsys.readouterr().err
    letter = Path("empty/0000-cover-letter.patch").read_text()
    assert "[PATCH 0/2]" in letter
    assert "needed" not in letter


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["common"], "no area named 'common'; choose from: demo"),
        (["demo", "--linux", "5.4"], "no version of Linux named '5.4'; choose from: 6.12, 6.18"),
        (["demo", "--out", "tree"], "tree is not empty"),
        (["demo", "--out", "introduction"], "to introduction: Not a directory"),
        (["demo", "--out", "introduction/below"], "to introduction/below: Not a directory"),
    ],
)
def test_bad_input_changes_nothing(capsys, arguments, message):
    def everything():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    before = everything()
    assert main.run(["export", *arguments]) == 1
    assert message in capsys.readouterr().err
    assert everything() == before
