"""`netproof pin`: move to a stable release of Linux, if the series fits it and passes on it."""

import base64
import json
import re
import tarfile
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from netproof.cli.check import check
from netproof.errors import NetproofError
from netproof.program.manifest import load_manifest, require_known
from netproof.program.nix import Nix
from netproof.program.processes import say
from netproof.program.source import read_version

PURPOSE = "try the series on a stable release, and move to it if all passes"
RELEASES = Path("patches/releases.json")
ARCHIVE = "https://cdn.kernel.org/pub/linux/kernel"


def add_flags(command: ArgumentParser) -> None:
    add = command.add_argument
    add("release", metavar="RELEASE", help="such as 6.12.122")
    add("--tarball", type=Path, metavar="FILE", help="its .tar.xz, instead of a download")


def run(options: Namespace) -> int:
    release, tarball = options.release, options.tarball
    if not (parts := re.fullmatch(r"(([0-9]+)\.[0-9]+)\.[1-9][0-9]*", release)):
        raise NetproofError(f"expected a stable release such as 6.12.122, found {release!r}")
    version, major = parts.groups()
    require_known("version of Linux", [version], list(_read_releases()))
    if tarball and not tarball.is_file():
        raise NetproofError(f"{tarball} is not a file")

    url = tarball.resolve().as_uri() if tarball else f"{ARCHIVE}/v{major}.x/linux-{release}.tar.xz"
    say(f"fetching {url}")
    stored, sri_hash = Nix(load_manifest(None)).prefetch(url, f"linux-{release}.tar.xz")
    with tempfile.TemporaryDirectory(prefix="netproof-") as folder:
        manifest = load_manifest(version, _unpack(stored, release, Path(folder)))
        # The fit takes a minute, and the kernels much longer.
        if check(manifest, ["series"], quick=False) or check(manifest, [], quick=False):
            say(f"Linux {release} is not pinned. What broke is above")
            return 1

    sha256 = base64.b64decode(sri_hash.removeprefix("sha256-")).hex()
    _record(version, release, sha256)
    say(f"pinned Linux {release} in {RELEASES}, with SHA-256 {sha256}")
    say(f"before you commit, find that hash in the signed {ARCHIVE}/v{major}.x/sha256sums.asc")
    return 0


def _read_releases() -> dict[str, dict[str, Any]]:
    try:
        releases: dict[str, dict[str, Any]] = json.loads(RELEASES.read_bytes())
    except (OSError, ValueError) as error:
        raise NetproofError(
            f"cannot read {RELEASES}: {error}. Run pin at the top of a netproof checkout"
        ) from error
    return releases


def _unpack(tarball: Path, release: str, folder: Path) -> Path:
    try:
        with tarfile.open(tarball) as archive:
            archive.extractall(folder, filter="tar")
    except (tarfile.TarError, EOFError) as error:
        raise NetproofError(f"the tarball is damaged, or is no tarball: {error}") from error
    tree = folder / f"linux-{release}"
    if not tree.is_dir():
        found = ", ".join(each.name for each in folder.iterdir())
        raise NetproofError(f"the tarball holds {found or 'nothing'}, not {tree.name}")
    if (actual := read_version(tree).release) != release:
        raise NetproofError(f"the tarball holds Linux {actual}, not {release}")
    return tree


def _record(version: str, release: str, sha256: str) -> None:
    releases = _read_releases()
    entry = releases[version]
    fitting = sorted(
        [entry["oldest"], entry["newest"], release], key=lambda each: int(each.split(".")[2])
    )
    entry.update(
        oldest=fitting[0], newest=fitting[-1], pinned={"release": release, "sha256": sha256}
    )
    RELEASES.write_text(json.dumps(releases, indent=2) + "\n")
