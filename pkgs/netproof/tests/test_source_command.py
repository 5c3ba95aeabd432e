"""`source`, with real git, on a tiny source tree and a mock platform."""

import subprocess
from pathlib import Path

import pytest
from tiny_source import DIFF, ORIGINAL, PATCHED, write

from netproof.cli import main

pytestmark = pytest.mark.usefixtures("platform", "source")


def git(*arguments):
    return subprocess.check_output(["git", "-C", "my linux", *arguments], text=True)


@pytest.mark.parametrize(("kernel", "text"), [("stock", ORIGINAL), ("patched", PATCHED)])
def test_an_edit_of_the_tree_gives_a_patch_that_try_takes(kernel, text):
    write({"ours": DIFF, "series": "ours"})
    Path("source/net/dev.c").chmod(0o444)
    assert main.run(["source", "my linux", "--on", kernel]) == 0
    file = Path("my linux/net/dev.c")
    assert (file.read_text(), file.stat().st_mode & 0o777) == (text, 0o644)
    assert git("status", "--porcelain") == ""
    file.write_text(text.replace("= 3;", "= three;"))
    write({"fix.patch": git("diff", "--no-color", "--no-ext-diff")})
    assert main.run(["try", "fix.patch", "--on", kernel, "--only", "check"]) == 0


def test_links_stay_links_and_git_sees_new_files_in_debians_source():
    write({"source/.gitignore": "*.o\n/*\n!/debian/\n"})
    Path("source/link").symlink_to("net")
    assert main.run(["source", "my linux"]) == 0
    assert Path("my linux/link").readlink() == Path("net")
    write({"my linux/net/new.c": "new\n", "my linux/net/new.o": "built\n"})
    assert git("status", "--porcelain") == "?? net/new.c\n"


@pytest.mark.parametrize(
    ("folder", "cause"), [("mine", "mine exists already"), ("no/linux", "there is no folder no")]
)
def test_it_writes_only_a_new_folder(capsys, folder, cause):
    write({"mine/work": "kept"})
    assert main.run(["source", folder]) == 1
    assert cause in capsys.readouterr().err
    assert [path.name for path in Path("mine").iterdir()] == ["work"]


def test_a_tree_that_cannot_be_finished_is_removed(capsys):
    write({"ours": DIFF.replace("net/dev.c", "net/gone.c"), "series": "ours"})
    assert main.run(["source", "my linux"]) == 1
    assert "git apply failed" in capsys.readouterr().err
    assert not Path("my linux").exists()
