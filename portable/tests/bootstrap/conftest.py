"""A machine for portable/run: real apt, signed archives on loopback, and a mock of Nix."""

import functools
import hashlib
import http.server
import os
import re
import shlex
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

PORTABLE = Path(__file__).parents[2]
PACKAGE_LIST = "builder busybox-static\nsource kernel\ntoolchain compiler\n"
DEPENDENCIES = {"compiler": "library"}

MOCKS = {
    "nix": """
        [[ $1 != --version ]] || { echo 'nix (Nix) 2.8.0'; exit; }
        exit 1
    """,
    "nix-hash": 'sha256sum <"${@: -1}/bin/busybox" | cut -c1-64',
    "nix-store": f"source {shlex.quote(str(Path(__file__).with_name('mock-nix-store.sh')))}",
    "unshare": "exit 0",
    "df": "printf 'header\\ndisk 0 0 99999999\\n'",
}


def output_of(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, **options).stdout


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    home = tmp_path_factory.mktemp("gpg")
    gpg = ["gpg", "--homedir", home, "--batch", "--passphrase", ""]
    for name in ("archive", "stranger"):
        output_of(*gpg, "--quick-generate-key", f"{name}@test.invalid", "ed25519")
    (home / "keyring.gpg").write_bytes(output_of(*gpg, "--export", "archive@test.invalid"))
    yield home
    subprocess.run(["gpgconf", "--homedir", home, "--kill", "gpg-agent"], check=False)


class Machine:
    def __init__(self, root, keys, address, requests, refusals):
        self.root, self.keys, self.requests = root, keys, requests
        self.refusals = refusals
        self.portable = root / "checkout/portable"
        self.lock = self.portable / "debian.lock"
        self.state = root / ".cache/netproof"
        self.store = root / "nix/store"
        for folder in ("bootstrap", "help"):
            shutil.copytree(PORTABLE / folder, self.portable / folder)
        shutil.copy(PORTABLE / "run", self.portable)
        (self.portable / "packages.txt").write_text(PACKAGE_LIST)
        self.lock.write_text("")

        (root / "bin").mkdir()
        for name, script in MOCKS.items():
            self.mock(name, script)
        for folder in ("apt/apt.conf.d", "apt/sources.list.d", "apt/lists/partial"):
            (root / folder).mkdir(parents=True)
        (root / "apt/status").touch()
        (root / "apt/sources.list").write_text(
            f"deb [signed-by={keys}/keyring.gpg] {address}/mirror trixie main\n"
        )
        (root / "apt.conf").write_text(
            f'Dir::Etc "{root}/apt"; Dir::State "{root}/apt"; Dir::Cache "{root}/apt";'
            f'Dir::State::status "{root}/apt/status"; APT::Sandbox::User "root";'
            'Acquire::Retries::Delay "false";\n'
        )
        self.environment = {
            "PATH": f"{root}/bin:{os.environ['PATH']}",
            "HOME": str(root),
            "MOCK_NIX": str(root / "nix"),
            "APT_CONFIG": str(root / "apt.conf"),
            "NETPROOF_KEYRING": str(keys / "keyring.gpg"),
            "NETPROOF_SNAPSHOT": f"{address}/snapshot",
        }

    def mock(self, name, script):
        (self.root / "bin" / name).write_text(f"#!/bin/bash\n{script}\n")
        (self.root / "bin" / name).chmod(0o755)

    def refuse(self, pattern, status, *, times=1000, page=b"refused"):
        """Answer requests whose path matches with an error. A status of None hangs up."""
        self.refusals[pattern] = [(status, page)] * times

    def publish(
        self, place, versions=None, *, suite="trixie", key="archive", content="", expired=False
    ):
        """Serve an archive. Packages are at version 1 unless `versions` says otherwise."""
        archive = self.root / "www" / place
        shutil.rmtree(archive, ignore_errors=True)
        index = archive / f"dists/{suite}/main/binary-amd64/Packages"
        index.parent.mkdir(parents=True)
        current = dict.fromkeys(("busybox-static", "kernel", "compiler", "library"), "1")
        stanzas = [
            self._package(archive, name, version, content)
            for name, offered in (current | (versions or {})).items()
            for version in offered.split()
        ]
        index.write_text("\n".join(stanzas))
        fields = {"Origin": "Debian", "Label": "Debian", "Codename": suite, "Components": "main"}
        release = output_of(
            "apt-ftparchive",
            *(f"-oAPT::FTPArchive::Release::{name}={value}" for name, value in fields.items()),
            "release",
            archive / "dists" / suite,
        )
        if expired:
            dates = b"Date: Sat, 01 Jan 2000 00:00:00 UTC\n"
            dates += b"Valid-Until: Sat, 08 Jan 2000 00:00:00 UTC"
            release = re.sub(rb"(?m)^Date: .*", dates, release)
        sign = ["gpg", "--homedir", self.keys, "-u", f"{key}@test.invalid", "--clearsign"]
        (archive / "dists" / suite / "InRelease").write_bytes(output_of(*sign, input=release))
        return archive

    def _package(self, archive, name, version, content):
        tree = self.root / "package"
        for folder in ("DEBIAN", "usr/bin"):
            (tree / folder).mkdir(parents=True, exist_ok=True)
        control = f"Package: {name}\nVersion: {version}\nArchitecture: amd64\n"
        control += "Maintainer: none <none@test.invalid>\nDescription: test\n"
        if name in DEPENDENCIES:
            control += f"Depends: {DEPENDENCIES[name]}\n"
        (tree / "DEBIAN/control").write_text(control)
        (tree / "usr/bin/busybox").write_text(f"{name} {version} {content}")
        deb = archive / f"{name}_{version}.deb"
        output_of("dpkg-deb", "-b", tree, deb, env=os.environ | {"SOURCE_DATE_EPOCH": "1"})
        data = deb.read_bytes()
        digest = hashlib.sha256(data).hexdigest()
        return f"{control}Filename: {deb.name}\nSize: {len(data)}\nSHA256: {digest}\n"

    def run(self, *arguments):
        self.requests.clear()
        return subprocess.run(
            ["/bin/bash", self.portable / "run", *arguments],
            env=self.environment,
            cwd=self.root,
            capture_output=True,
            text=True,
            check=False,
        )

    def stored(self):
        """The packages in the store, as "name version"."""
        show = ["dpkg-deb", "--showformat=${Package} ${Version}", "--show"]
        return sorted(output_of(*show, deb, text=True) for deb in self.store.glob("*.deb"))

    def rooted(self):
        """The store paths that a garbage collection would keep."""
        return {root.resolve() for root in self.root.glob("nix/roots/*") if root.exists()}

    def downloads(self):
        return sorted({Path(path).name for path in self.requests if path.endswith(".deb")})

    def succeeds(self, *arguments):
        result = self.run(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stderr

    def fails(self, *arguments):
        result = self.run(*arguments)
        assert result.returncode == 1, result.stderr
        return result.stderr


@pytest.fixture
def machine(tmp_path, keys):
    """Has a lock of version 1 of everything, and has fetched nothing."""
    requests, refusals = [], {}

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

        def do_GET(self):
            for pattern, answers in refusals.items():
                if answers and re.search(pattern, self.path):
                    return self.answer(*answers.pop())
            return super().do_GET()

        def answer(self, status, page):
            if status:
                self.send_response(status)
                self.send_header("Content-Length", str(len(page)))
                self.send_header("Connection", "close")
                self.end_headers()
                self.wfile.write(page)

        def send_head(self):
            # Archives are replaced within the second that this header can tell apart.
            del self.headers["If-Modified-Since"]
            return super().send_head()

    handler = functools.partial(Handler, directory=tmp_path / "www")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        machine = Machine(tmp_path, keys, address, requests, refusals)
        machine.publish("mirror")
        locking = machine.run("lock")
        assert locking.returncode == 0, locking.stderr
        shutil.rmtree(machine.state)
        shutil.rmtree(machine.store)
        yield machine
        server.shutdown()
