"""`pin`, with real tarballs and a mock platform."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest
from mock_platform import MAKEFILE

from netproof.cli import main

pytestmark = pytest.mark.usefixtures("platform")

RELEASES = Path("patches/releases.json")
BEFORE = {"6.18": {"oldest": "6.18.7", "newest": "6.18.35"}, "7.3": {"oldest": "7.3.8"}}


@pytest.fixture(autouse=True)
def checkout(platform):
    RELEASES.parent.mkdir()
    RELEASES.write_text(json.dumps(BEFORE))


def tarball(point, folder=None):
    (tree := Path(folder or f"linux-6.18.{point}")).mkdir()
    (tree / "Makefile").write_text(MAKEFILE.replace("= 7", f"= {point}"))
    return shutil.make_archive("my $(tar) #1", "xztar", ".", tree)


def built():
    words = Path("calls").read_text().split()
    return list(dict.fromkeys(word.split(".")[2] for word in words if "#given.checks" in word))


@pytest.mark.parametrize(
    ("point", "oldest", "newest"), [(100, 7, 100), (9, 7, 35), (6, 6, 35)], ids=str
)
def test_a_release_that_passes_is_pinned_by_its_hash(point, oldest, newest):
    file = tarball(point)
    assert main.run(["pin", f"6.18.{point}", "--tarball", file]) == 0
    assert built() == ["series", "demo-patched", "demo-stock"]
    sha256 = hashlib.sha256(Path(file).read_bytes()).hexdigest()
    assert json.loads(RELEASES.read_text()) == BEFORE | {
        "6.18": {
            "oldest": f"6.18.{oldest}",
            "newest": f"6.18.{newest}",
            "pinned": {"release": f"6.18.{point}", "sha256": sha256},
        }
    }


@pytest.mark.parametrize(("broken", "tried"), [("series", 1), ("demo-patched", 3)])
def test_what_broke_is_named_and_nothing_is_pinned(monkeypatch, capsys, broken, tried):
    monkeypatch.setenv("BROKEN", broken)
    assert main.run(["pin", "6.18.40", "--tarball", tarball(40)]) == 1
    assert f"FAIL  {broken}" in capsys.readouterr().out
    assert len(built()) == tried
    assert json.loads(RELEASES.read_text()) == BEFORE


def cut_short():
    file = Path(tarball(40))
    file.write_bytes(file.read_bytes()[:100])
    return str(file)


@pytest.mark.parametrize(
    ("release", "file", "message"),
    [
        ("6.18", lambda: "x", "expected a stable release"),
        ("6.6.1", lambda: "x", "no version of Linux named '6.6'"),
        ("6.18.40", lambda: "x", "x is not a file"),
        ("6.18.40", lambda: "manifest", "is no tarball"),
        ("6.18.40", cut_short, "is damaged"),
        ("6.18.40", lambda: tarball(41), "holds linux-6.18.41, not linux-6.18.40"),
        ("6.18.40", lambda: tarball(41, "linux-6.18.40"), "holds Linux 6.18.41, not 6.18.40"),
    ],
)
def test_wrong_input_is_refused(capsys, release, file, message):
    assert main.run(["pin", release, "--tarball", file()]) == 1
    assert message in capsys.readouterr().err
    assert json.loads(RELEASES.read_text()) == BEFORE


def test_it_needs_a_checkout(capsys):
    RELEASES.unlink()
    assert main.run(["pin", "6.18.40"]) == 1
    assert "top of a netproof checkout" in capsys.readouterr().err
