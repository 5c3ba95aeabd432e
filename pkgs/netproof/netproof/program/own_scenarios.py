"""A scenario that the user gives as a folder. nixos-tests/default.nix reads it."""

import re
from pathlib import Path

from netproof.errors import NetproofError
from netproof.program.manifest import Manifest

FILES = ("__init__.py", "topology.nix", "checks.py")


def admit(manifest: Manifest, given: list[str]) -> list[str]:
    """Return the scenarios' names, having added to the manifest each that is a folder."""
    return [
        _add(manifest, Path(each))
        if "/" in each or (each not in manifest["scenarios"] and Path(each).is_dir())
        else each
        for each in given
    ]


def _add(manifest: Manifest, folder: Path) -> str:
    if lacking := [file for file in FILES if not (folder / file).is_file()]:
        raise NetproofError(f"{folder} is not a scenario's folder: it has no {', '.join(lacking)}")
    folder = folder.resolve()
    name = re.sub(r"[^A-Za-z0-9]+", "-", folder.name).strip("-") or "scenario"
    if name in manifest.get("own_scenarios", []) and manifest["folders"][name] != str(folder):
        raise NetproofError(f"two of the scenarios are named {name}; rename one")
    if name not in manifest["scenarios"]:
        manifest["scenarios"].append(name)
    manifest["folders"][name] = str(folder)
    manifest.setdefault("own_scenarios", []).append(name)
    return name
