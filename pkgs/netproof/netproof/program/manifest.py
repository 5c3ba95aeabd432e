"""What a flake tells the program about its platform. nixos-tests/lib/manifest.nix writes it."""

import json
import os
from pathlib import Path
from typing import NotRequired, TypedDict

from netproof.errors import NetproofError
from netproof.program.source import Tree, inspect_tree
from netproof.results import CONTROLS, Drift

LOCATION = "NETPROOF_MANIFEST"


class SeriesEntry(TypedDict):
    name: str
    # Each as SCENARIO:STEP.
    proofs: list[str]


class PatchFile(TypedDict):
    name: str
    file: str


class Export(TypedDict):
    # A file with the cover letter's subject, an empty line and its opening.
    introduction: str
    # Those of other folders come first.
    patches: list[PatchFile]


class Manifest(TypedDict):
    platform: str
    flake: str
    version: str
    is_default: bool
    has_source: bool
    # Not from the flake: the tree that replaces the platform's source.
    tree: NotRequired[Tree]
    # Nor this: the scenarios that the user gave as folders.
    own_scenarios: NotRequired[list[str]]
    # The attribute that holds this version's `kernels` and `checks`.
    outputs: str
    nix_options: list[str]
    package_drift: list[Drift]
    git: str
    # The command that runs netproof.harness.catalogue.
    catalogue: list[str]
    scenarios: list[str]
    # By scenario.
    folders: dict[str, str]
    nodes: dict[str, list[str]]
    # By group.
    proofs: dict[str, list[str]]
    kernels: list[str]
    series: list[SeriesEntry]
    # By area.
    exports: dict[str, Export]
    # The point release that their files are for.
    export_release: str
    checks: list[str]
    quick_checks: list[str]
    slow_checks: list[str]


def load_manifest(version: str | None, source: Path | None = None) -> Manifest:
    """Return the manifest for a source tree, for a version of Linux, or for the default one."""
    if source is None:
        manifest = find_manifest(version)
        if not manifest["has_source"]:
            raise NetproofError(
                f"the {manifest['platform']} platform has no source for Linux "
                f"{manifest['version']}; give a tree with --source PATH"
            )
        return manifest

    tree = inspect_tree(source)
    if version not in (None, tree.version):
        raise NetproofError(
            f"{source} holds Linux {tree.release}, not {version}; leave out --linux"
        )
    manifest = find_manifest(tree.version)
    manifest["tree"] = tree
    return manifest


def versions() -> list[str]:
    return [each["version"] for each in _manifests()]


def _manifests() -> list[Manifest]:
    if LOCATION not in os.environ:
        raise NetproofError(f"{LOCATION} is not set; start netproof with portable/run or nix run")
    manifests: list[Manifest] = json.loads(Path(os.environ[LOCATION]).read_text())
    return manifests


def find_manifest(version: str | None) -> Manifest:
    """Return a version's manifest, even if the platform has no source to build it from."""
    manifests = _manifests()
    if version is None:
        return next(each for each in manifests if each["is_default"])
    by_version = {each["version"]: each for each in manifests}
    require_known("version of Linux", [version], list(by_version))
    return by_version[version]


def variants_of(manifest: Manifest, scenario: str) -> list[str]:
    """Return the kernels that a scenario runs on by default."""
    has_controls = f"{scenario}-{CONTROLS}" in manifest["checks"]
    return ["stock", "patched", *([CONTROLS] if has_controls else [])]


def require_known(kind: str, names: list[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise NetproofError(
                f"there is no {kind} named {name!r}; choose from: {', '.join(known)}"
            )
