import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parents[1]
# Stands in for Kconfig: it knows every symbol but one, and drops that in silence.
MAKEFILE = "allnoconfig:\n\tgrep -v -e UNKNOWN -e =n $(KCONFIG_ALLCONFIG) >$(O)/.config || true\n"
PATCH = "--- a/file\n+++ b/file\n@@ -1,5 +1,5 @@\n a\n b\n-c\n+C\n d\n e\n"


def run(script, *arguments):
    command = ["bash", SCRIPTS / script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def configure(folder, *fragments):
    (folder / "Makefile").write_text(MAKEFILE)
    files = [folder / f"{number}.config" for number in range(len(fragments))]
    for file, text in zip(files, fragments, strict=True):
        file.write_bytes(text.encode())
    return run("configure.sh", folder, folder / "objects", *files)


@pytest.mark.parametrize(
    "fragment",
    [
        "CONFIG_A=y\nCONFIG_B=m\n",
        "\ufeffCONFIG_A=y\r\nCONFIG_B=m",
        "# why\n\n  CONFIG_A=y \nCONFIG_B=m\n# CONFIG_C is not set\nCONFIG_A=y\n",
    ],
)
def test_fragments_become_a_config(tmp_path, fragment):
    assert configure(tmp_path, fragment).returncode == 0
    assert (tmp_path / "objects/.config").read_text() == "CONFIG_A=y\nCONFIG_B=m\n"


@pytest.mark.parametrize(
    ("fragments", "message"),
    [
        (["CONFIG_A=y\nCONFIG_UNKNOWN=y\n"], "0.config:2: CONFIG_UNKNOWN=y became n"),
        (["CONFIG_A=y\n", "CONFIG_A=m\n"], "1.config:1: CONFIG_A=m contradicts 0.config:1"),
        (["# why\rCONFIG_A=y\r"], "0.config:1: lines must end in a line feed"),
        (["A=y\n"], "0.config:1: expected CONFIG_NAME=value, found: A=y"),
    ],
)
def test_a_symbol_that_does_not_survive_fails_the_build(tmp_path, fragments, message):
    result = configure(tmp_path, *fragments)
    assert result.returncode == 1
    assert message in result.stderr


def apply(folder, lines, patch=PATCH):
    (folder / "file").write_text("".join(f"{line}\n" for line in lines))
    (folder / "our.patch").write_text(patch)
    return run("apply-series.sh", folder, folder / "our.patch")


def test_a_hunk_may_move(tmp_path):
    assert apply(tmp_path, "xyabcdez").returncode == 0
    assert (tmp_path / "file").read_text().split() == list("xyabCdez")


@pytest.mark.parametrize(
    ("lines", "patch"),
    [("Xbcde", PATCH), ("abCde", PATCH), ("abcde", ""), ("abcde", "prose\n")],
    ids=["needs fuzz", "already applied", "empty", "not a patch"],
)
def test_anything_less_than_a_clean_patch_is_refused_by_name(tmp_path, lines, patch):
    result = apply(tmp_path, lines, patch)
    assert result.returncode == 1
    assert "our.patch" in result.stderr
    assert (tmp_path / "file").read_text().split() == list(lines)


def fit(folder, lines, *patches, packed=False):
    (source := folder / "linux").mkdir()
    (source / "file").write_text("".join(f"{line}\n" for line in lines))
    texts = {
        "old": PATCH,
        "new": PATCH.replace(" a", " A"),
        "next": PATCH.replace("-c\n+C", "-C\n+D"),
        # Its first hunk would spoil the file for the other forms.
        "half": PATCH + "@@ -9,1 +9,1 @@\n-y\n+z\n",
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    given = shutil.make_archive(source, "gztar", folder, "linux") if packed else source
    lists = [":".join(str(folder / name) for name in forms.split()) for forms in patches]
    named = [f"area/ours{number}={forms}" for number, forms in enumerate(lists, 1)]
    result = run("fit-series.sh", given, "6.12.1", folder / "out", *named)
    assert (source / "file").read_text().split() == list(lines)
    names = {text: name for name, text in texts.items()}
    return result, [names[file.read_text()] for file in sorted((folder / "out").iterdir())]


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("lines", "patches", "chosen"),
    [
        ("abcde", ["new old", "next"], ["old", "next"]),
        ("Abcde", ["new old"], ["new"]),
        ("abcde", ["half old"], ["old"]),
    ],
)
def test_the_first_form_that_applies_is_chosen(tmp_path, lines, patches, chosen, packed):
    result, found = fit(tmp_path, lines, *patches, packed=packed)
    assert (result.returncode, found) == (0, chosen)


def test_a_patch_with_no_form_for_the_source_fails_with_each_reason(tmp_path):
    result, _ = fit(tmp_path, "Xbcde", "new old")
    assert result.returncode == 1
    assert "new does not apply" in result.stderr
    assert "old does not apply" in result.stderr
    assert "no form of area/ours1" in result.stderr


def test_every_patch_that_does_not_fit_is_named_as_a_way_out(tmp_path):
    result, _ = fit(tmp_path, "abcde", "new", "old", "new", "next")
    assert result.returncode == 1
    assert 'netproof.excludePatches = [ "area/ours1" "area/ours3" ];' in result.stderr


def test_a_tree_is_unpacked_patched_and_configured_but_never_overwritten(tmp_path, monkeypatch):
    (source := tmp_path / "linux").mkdir()
    (source / "Makefile").write_text(MAKEFILE)
    (source / "file").write_text("a\nb\nc\nd\ne\n")
    tarball = shutil.make_archive(source, "tar", tmp_path, "linux")
    for variable, text in (("PATCHES", PATCH), ("FRAGMENTS", "CONFIG_A=y\n")):
        (tmp_path / variable).write_text(text)
        monkeypatch.setenv(variable, str(tmp_path / variable))

    tree = tmp_path / "tree"
    assert run("prepare-tree.sh", tarball, tree).returncode == 0
    assert (tree / "file").read_text().split() == list("abCde")
    assert (tree / ".config").read_text() == "CONFIG_A=y\n"

    (tree / "file").write_text("my work")
    assert "exists" in run("prepare-tree.sh", tarball, tree).stderr
    assert (tree / "file").read_text() == "my work"
