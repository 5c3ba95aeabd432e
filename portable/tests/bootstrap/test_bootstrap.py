import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

LOCKED = ["busybox-static 1", "compiler 1", "kernel 1", "library 1"]


def publish_snapshot(machine, **options):
    stamp = re.search(r"^snapshot (\S+)", machine.lock.read_text(), re.MULTILINE)[1]
    machine.publish(f"snapshot/archive/debian/{stamp}", **options)
    machine.publish(f"snapshot/archive/debian-security/{stamp}", suite="trixie-security", **options)


def test_the_lock_has_dependencies_and_no_address(machine):
    lock = machine.lock.read_text()
    assert re.search(r"^deb library 1 [0-9a-f]{64} toolchain$", lock, re.MULTILINE)
    assert "127.0.0.1" not in lock


def test_fetching_leaves_the_machines_apt_alone(machine):
    before = sorted((machine.root / "apt").rglob("*"))
    assert "WARNING" not in machine.succeeds("fetch")
    assert machine.stored() == LOCKED
    assert sorted((machine.root / "apt").rglob("*")) == before


def test_a_warm_run_uses_no_network(machine):
    machine.succeeds("fetch")
    machine.succeeds("fetch", "--locked")
    assert machine.requests == []


def test_a_run_resumes_with_what_is_missing(machine):
    deb = machine.root / "www/mirror/kernel_1.deb"
    deb.rename(deb.with_suffix(".away"))
    assert "Run again to resume" in machine.fails("fetch")
    deb.with_suffix(".away").rename(deb)
    assert "WARNING" not in machine.succeeds("fetch")
    assert machine.downloads() == ["kernel_1.deb"]
    assert machine.stored() == LOCKED


def test_an_emptied_store_is_filled_again(machine):
    machine.succeeds("fetch")
    shutil.rmtree(machine.store)
    machine.succeeds("fetch")
    assert machine.stored() == LOCKED


def test_a_locked_version_is_preferred_to_a_newer_one(machine):
    machine.publish("mirror", {"library": "1 2"})
    machine.succeeds("fetch", "--locked")
    assert machine.stored() == LOCKED


def test_a_dropped_version_comes_from_the_snapshot(machine):
    machine.publish("mirror", {"library": "2"})
    publish_snapshot(machine)
    assert "WARNING" not in machine.succeeds("fetch", "--locked")
    assert machine.stored() == LOCKED


@pytest.mark.parametrize("dropped", ["library", "busybox-static"])
def test_without_a_snapshot_only_the_dropped_version_drifts_and_loudly(machine, dropped):
    machine.publish("mirror", {dropped: "2", "kernel": "1 2"})
    lock = machine.lock.read_text()
    for _ in ("cold", "warm"):
        assert f"WARNING:   {dropped}: locked 1, using 2" in machine.succeeds("fetch")
    assert machine.stored() == [each.replace(f"{dropped} 1", f"{dropped} 2") for each in LOCKED]
    (stand_in,) = machine.state.glob("stand-in-*.lock")
    assert re.findall(r"^drift .*", stand_in.read_text(), re.MULTILINE) == [f"drift {dropped} 1 2"]
    assert machine.lock.read_text() == lock


def test_locked_refuses_drift_even_after_a_run_that_accepted_it(machine):
    machine.publish("mirror", {"library": "2"})
    machine.succeeds("fetch")
    message = machine.fails("--locked", "fetch")
    assert "library 1" in message
    assert "portable/run lock" in message


def test_other_content_under_a_locked_version_stops_the_run(machine):
    machine.publish("mirror", content="rebuilt")
    publish_snapshot(machine)
    assert "hash mismatch" in machine.fails("fetch")
    assert machine.stored() == []


def test_other_content_in_the_snapshot_stops_the_run(machine):
    machine.publish("mirror", {"library": "2"})
    publish_snapshot(machine, content="rebuilt")
    assert "hash mismatch for library" in machine.fails("fetch")


def test_a_corrupt_download_stops_the_run(machine):
    deb = machine.root / "www/mirror/library_1.deb"
    deb.write_bytes(deb.read_bytes()[:-4] + b"oops")
    publish_snapshot(machine)
    assert "mismatch" in machine.fails("fetch")
    assert "library 1" not in machine.stored()


def test_an_unknown_signature_stops_the_run(machine):
    machine.environment["NETPROOF_MIRROR"] = machine.environment["NETPROOF_SNAPSHOT"]
    machine.publish("snapshot", key="stranger")
    assert "signature mismatch" in machine.fails("fetch")
    assert machine.downloads() == []


def explanations(machine):
    """The --locked error, then the warning of a cold and of a warm run."""
    yield machine.fails("fetch", "--locked").partition("error: --locked")[2]
    yield machine.succeeds("fetch").partition("NOT THE LOCKED PACKAGES")[2]
    yield machine.succeeds("fetch").partition("NOT THE LOCKED PACKAGES")[2]
    assert machine.requests == []


def test_the_default_snapshot_needs_no_certificates(machine):
    script = 'source "$0"; echo "$NETPROOF_SNAPSHOT"'
    command = ["/bin/bash", "-c", script, machine.portable / "bootstrap/apt.sh"]
    assert subprocess.check_output(command, env={}, text=True).startswith("http://")


@pytest.mark.parametrize(
    ("status", "page", "reason"),
    [
        (None, b"", "Connection failed"),
        (404, b"gone", "does not have a Release file"),
        (503, b"busy", "Service Unavailable"),
        # Of these two apt also says that the archive "is not signed".
        (403, b"banned", "Forbidden"),
        (429, b"", "Too Many Requests"),
    ],
)
def test_a_snapshot_that_gives_no_index_is_explained(machine, status, page, reason):
    machine.publish("mirror", {"library": "2"})
    machine.refuse("^/snapshot", status, page=page)
    for message in explanations(machine):
        assert "could not be reached" in message
        assert reason in message
        assert "lacks" not in message


def test_a_snapshot_that_lacks_a_version_is_explained(machine):
    machine.publish("mirror", {"library": "2"})
    machine.refuse("^/snapshot", 403)
    machine.fails("fetch", "--locked")
    machine.refusals.clear()
    publish_snapshot(machine, versions={"library": "2"})
    for message in explanations(machine):
        assert "was reached and lacks: library 1\n" in message
        assert "could not be reached" not in message
        assert "Forbidden" not in message


def test_a_failed_download_is_told_from_a_version_that_is_lacking(machine):
    script = machine.portable / "bootstrap/fetch.sh"
    # The failure must outlive a later batch that succeeds.
    script.write_text(re.sub(r"BATCH=\d+", "BATCH=1", script.read_text()))
    machine.publish("mirror", {"compiler": "2", "kernel": "2", "library": "2"})
    publish_snapshot(machine, versions={"library": "2"})
    machine.refuse("^/snapshot.*compiler_1.deb", 503)
    for message in explanations(machine):
        assert "was reached and lacks: library 1\n" in message
        assert "lists but did not deliver: compiler 1\n" in message
        assert re.search("compiler_1.deb.*Service Unavailable", message)
    assert "kernel 1" in machine.stored()


def test_a_failed_snapshot_is_explained_when_nothing_can_stand_in(machine):
    machine.publish("mirror", {"kernel": ""})
    machine.refuse("^/snapshot", 503)
    message = machine.fails("fetch")
    assert "cannot resolve" in message
    assert "Service Unavailable" in message


@pytest.mark.parametrize("file", ["trixie/InRelease", "library_1.deb"])
def test_a_rate_limit_is_waited_out(machine, file):
    machine.publish("mirror", {"library": "2"})
    publish_snapshot(machine)
    # With the package in one suite only, apt has no second address to try.
    stamp = next((machine.root / "www/snapshot/archive/debian-security").iterdir()).name
    security = f"snapshot/archive/debian-security/{stamp}"
    machine.publish(security, {"library": ""}, suite="trixie-security")
    machine.refuse(f"^/snapshot.*{file}", 429, times=6)
    machine.succeeds("fetch", "--locked")
    assert machine.stored() == LOCKED


def test_locked_ends_drift_once_the_snapshot_is_back(machine):
    machine.publish("mirror", {"library": "2"})
    assert "portable/run fetch --locked" in machine.succeeds("fetch")
    publish_snapshot(machine)
    machine.succeeds("fetch", "--locked")
    assert "WARNING" not in machine.succeeds("fetch")


def test_only_the_snapshot_may_have_expired(machine):
    snapshot = machine.environment["NETPROOF_SNAPSHOT"]
    machine.environment["NETPROOF_MIRROR"] = snapshot.replace("snapshot", "mirror")
    machine.publish("mirror", {"library": "2"}, expired=True)
    assert "is expired" in machine.fails("fetch")
    machine.publish("mirror", {"library": "2"})
    publish_snapshot(machine, expired=True)
    machine.succeeds("fetch", "--locked")


@pytest.mark.parametrize("signed", [True, False])
def test_a_snapshot_without_the_archives_signature_stops_the_run(machine, signed):
    machine.publish("mirror", {"library": "2"})
    publish_snapshot(machine, key="stranger")
    if not signed:
        for path in list(machine.root.glob("www/snapshot/**/InRelease")):
            path.with_name("Release").write_text(path.read_text().split("\n\n")[1].split("---")[0])
            path.unlink()
    assert "signature mismatch" in machine.fails("fetch")


@pytest.fixture
def backport(machine):
    archive = machine.publish("mirror")
    backports = machine.publish("backports", {"newer-kernel": "1"}, suite="trixie-backports")
    shutil.copytree(backports, archive, dirs_exist_ok=True)
    with (machine.portable / "packages.txt").open("a") as packages:
        packages.write("backport-7.3 newer-kernel\n")
    machine.succeeds("lock")


@pytest.mark.usefixtures("backport")
@pytest.mark.parametrize("choice", [["--linux", "7.3"], ["--beside=7.3"]])
def test_a_backport_is_fetched_only_when_its_version_is_named(machine, choice):
    machine.succeeds("fetch", "--locked")
    assert machine.stored() == LOCKED
    # The mock of Nix stops the run once all is fetched.
    assert "WARNING" not in machine.fails("bench", *choice)
    assert machine.stored() == [*LOCKED, "newer-kernel 1"]


@pytest.mark.usefixtures("backport")
def test_a_backport_that_is_gone_stops_only_those_who_name_it(machine):
    machine.publish("mirror", {"library": "2"})
    assert "newer-kernel" not in machine.succeeds("fetch")
    assert "trixie-backports" in machine.fails("build", "--linux", "7.3")


def test_an_unknown_package_keeps_the_old_lock(machine):
    lock = machine.lock.read_text()
    with (machine.portable / "packages.txt").open("a") as packages:
        packages.write("toolchain no-such-thing\n")
    assert "no-such-thing" in machine.fails("lock")
    assert machine.lock.read_text() == lock


@pytest.mark.parametrize(
    ("program", "script", "cause", "remedy"),
    [
        ("df", "printf 'header\\ndisk 0 0 5242880\\n'", "too little disk", "nix-collect-garbage"),
        ("unshare", "exit 1", "user namespaces", "sysctl -w user.max_user_namespaces"),
        ("nix", "echo 'nix (Nix) 2.3.16'", "2.3.16 is too old", "Install Nix 2.8"),
    ],
)
def test_an_unfit_machine_is_told_the_remedy(machine, program, script, cause, remedy):
    machine.mock(program, script)
    message = machine.fails("fetch")
    assert cause in message
    assert remedy in message


def hide(machine, *programs):
    for program in Path("/usr/bin").iterdir():
        link = machine.root / "bin" / program.name
        if not os.path.lexists(link):
            link.symlink_to(program)
    for program in programs:
        (machine.root / "bin" / program).unlink()
    machine.environment["PATH"] = str(machine.root / "bin")


def test_a_machine_without_apt_is_told_the_remedy(machine):
    hide(machine, "apt-get")
    message = machine.fails("fetch")
    assert "apt is not installed" in message
    assert "Debian 12" in message


def test_nix_is_installed_if_it_is_missing(machine):
    machine.succeeds("fetch")
    hide(machine, "nix", "apt-get")
    machine.mock("nix-to-install", "echo 'nix (Nix) 2.8.0'")
    machine.mock("apt-get", 'echo "apt-get $*"; mv "$HOME"/bin/{nix-to-install,nix}')
    assert re.search(r"apt-get install .*nix-bin", machine.succeeds("fetch"))


def test_an_unknown_version_is_refused_before_any_download(machine):
    machine.publish("mirror")
    assert "has no Linux 9.9" in machine.fails("fetch", "--linux", "9.9")
    assert machine.downloads() == []
