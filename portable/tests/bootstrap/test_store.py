"""What the Nix store already has, and who may use it."""

import shutil

import pytest

THREE_GIB_FREE = """
    [[ ${@: -1} == /nix* || ${@: -1} == / ]] && free=3145728 || free=99999999
    printf 'header\\ndisk 0 0 %s\\n' "$free"
"""


@pytest.fixture
def filled(machine):
    """Has every package in the store, and an empty cache folder."""
    machine.succeeds("fetch")
    shutil.rmtree(machine.state)
    assert machine.rooted() == set()
    return machine


def test_every_download_gets_a_root(machine):
    machine.succeeds("fetch")
    assert machine.rooted() == set(machine.store.iterdir())


def test_a_full_store_needs_no_network_and_gets_roots(filled):
    filled.succeeds("fetch", "--locked")
    assert filled.requests == []
    assert filled.rooted() == set(filled.store.iterdir())


@pytest.mark.parametrize("half_written", [False, True])
def test_only_what_the_store_lacks_is_downloaded(filled, half_written):
    (deb,) = filled.store.glob("*-kernel.deb")
    deb.unlink()
    if half_written:
        deb.touch()
        deb.with_suffix(".deb.lock").touch()
    filled.succeeds("fetch")
    assert filled.downloads() == ["kernel_1.deb"]
    assert filled.rooted() == set(filled.store.iterdir())


def test_a_stored_version_that_the_mirror_dropped_does_not_drift(filled):
    filled.publish("mirror", {"library": "2"})
    assert "WARNING" not in filled.succeeds("fetch")


@pytest.mark.parametrize("dropped", ["library", "busybox-static"])
def test_a_stored_stand_in_is_not_downloaded_again(machine, dropped):
    machine.publish("mirror", {dropped: "2"})
    machine.succeeds("fetch")
    shutil.rmtree(machine.state)
    assert f"{dropped}: locked 1, using 2" in machine.succeeds("fetch")
    assert machine.downloads() == []
    assert machine.rooted() == set(machine.store.iterdir())


def test_only_a_store_that_lacks_packages_needs_room_for_them(filled):
    filled.mock("df", THREE_GIB_FREE)
    filled.succeeds("fetch")
    shutil.rmtree(filled.store)
    assert "has 3 GiB free and needs 8" in filled.fails("fetch")


@pytest.mark.parametrize(
    "reason",
    [
        "could not set permissions on /nix/var/nix/profiles/per-user: Operation not permitted",
        "creating directory /nix/store: Permission denied",
        "cannot connect to socket at /nix/var/nix/daemon-socket/socket: Connection refused",
    ],
)
def test_a_store_that_refuses_this_user_is_explained(machine, reason):
    machine.mock("nix-store", f"echo 'error: {reason}' >&2; exit 1")
    message = machine.fails("fetch")
    assert "cannot write to the Nix store" in message
    assert reason in message
    assert "nix-users" in message
    assert machine.requests == []


def test_a_nix_that_does_not_start_is_explained(machine):
    machine.mock("nix", "echo 'cannot open shared object file' >&2; exit 127")
    message = machine.fails("fetch")
    assert "cannot open shared object file" in message
    assert "Install Nix 2.8" in message


def test_a_cache_folder_that_cannot_be_written_is_explained(machine):
    machine.environment["XDG_CACHE_HOME"] = str(machine.lock)
    assert "point XDG_CACHE_HOME at" in machine.fails("fetch")


def test_no_step_fails_in_silence(machine):
    machine.mock("nix-hash", "exit 1")
    assert "error: this step failed" in machine.fails("fetch")
