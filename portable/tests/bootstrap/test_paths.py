"""The checkout, the home and the cache folder may have any name."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

NAMES = ["a b é", "a#b?c&d=e", "100% %41", 'it\'s "so"; //x', "a\\tb $c *[d],e:f"]

# Refuses a flake that Nix would have to make a URL of, and builds a program that says "ran".
BUILDING_NIX = """
    [[ $1 != --version ]] || { echo 'nix (Nix) 2.8.0'; exit; }
    [[ ${@: -1} == flake:* ]] || { echo "error: '$PWD' is not a valid URL" >&2; exit 1; }
    while (($# > 0)); do
      [[ $1 != --flake-registry ]] || { [[ $2 == /* ]] && cp "$2" "$MOCK_NIX"; } || exit 1
      [[ $1 != --out-link ]] || ln -s "$MOCK_NIX/program" "$2"
      shift
    done
    install -D /dev/stdin "$MOCK_NIX/program/bin/netproof" <<<$'#!/bin/sh\\necho ran >&2'
"""


def git(machine, *arguments):
    command = ["git", "-C", machine.portable.parent, *arguments]
    subprocess.run(command, env=machine.environment, check=True, capture_output=True)


def track_all(machine):
    git(machine, "init")
    git(machine, "add", ".")


def built_source(machine):
    machine.mock("nix", BUILDING_NIX)
    assert machine.succeeds("compare", "old").endswith("ran\n")
    (flake,) = json.loads((machine.root / "nix/registry.json").read_text())["flakes"]
    return Path(flake["to"]["path"])


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("tracked", [True, False])
def test_a_checkout_may_have_any_name(machine, name, tracked):
    if tracked:
        track_all(machine)
    checkout = machine.root / name
    checkout.parent.mkdir(exist_ok=True)
    machine.portable = machine.portable.parent.rename(checkout) / "portable"
    assert (built_source(machine) / "portable/run").exists()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("variable", ["HOME", "XDG_CACHE_HOME"])
def test_a_cache_folder_may_have_any_name(machine, variable, name):
    machine.environment[variable] = str(machine.root / name)
    built_source(machine)
    assert len(machine.stored()) == 4


def test_a_cache_folder_may_be_relative(machine):
    machine.environment["XDG_CACHE_HOME"] = "cache"
    built_source(machine)


@pytest.mark.parametrize("name", NAMES)
def test_a_keyring_may_have_any_name(machine, name):
    (machine.root / name).mkdir(parents=True)
    keyring = shutil.copy(machine.environment["NETPROOF_KEYRING"], machine.root / name)
    machine.environment["NETPROOF_KEYRING"] = str(keyring)
    machine.succeeds("fetch")


def test_a_git_checkout_gives_its_tracked_files_as_they_are_now(machine):
    checkout = machine.portable.parent
    kept = ["edited", "-C", "a\\tb é"]
    for name in (*kept, "deleted"):
        (checkout / name).write_text("old")
    (checkout / "link").symlink_to("nowhere")
    track_all(machine)
    (checkout / "edited").write_text("new")
    (checkout / "deleted").unlink()
    (checkout / "untracked").touch()
    # As under `git bisect run` in a kernel tree.
    machine.environment["GIT_DIR"] = str(machine.root / "other")
    source = built_source(machine)
    assert {path.name for path in source.iterdir()} == {*kept, "link", "portable"}
    assert (source / "edited").read_text() == "new"


def test_a_checkout_without_git_gives_all_but_its_results(machine):
    (machine.portable.parent / "results").mkdir()
    assert [path.name for path in built_source(machine).iterdir()] == ["portable"]


def test_a_checkout_that_git_cannot_read_is_explained(machine):
    (machine.portable.parent / ".git").write_text("gitdir: gone\n")
    assert "could not be copied" in machine.fails("compare", "old")
