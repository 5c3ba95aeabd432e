"""Nix imports go one way, and each part of the Python package holds all that it imports."""

import graphlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# A file may import those of its own layer, and of any later one.
LAYERS = ["flake.nix", "portable", "templates", "nixos-tests", "modules", "pkgs", "patches"]


def imports_of(file):
    names = re.findall(r"\b(?:import|callPackage)\s+(\.\.?/[\w./-]*)", file.read_text())
    paths = [(file.parent / name).resolve() for name in names]
    return {path / "default.nix" if path.is_dir() else path for path in paths}


def layer_of(file):
    return LAYERS.index(file.relative_to(ROOT).parts[0])


GRAPH = {
    file: imports_of(file)
    for file in [
        ROOT / "flake.nix",
        *(each for top in LAYERS for each in (ROOT / top).rglob("*.nix")),
    ]
}


def test_no_nix_file_imports_from_a_layer_above_it():
    edges = [(file, other) for file, others in GRAPH.items() for other in others]
    assert len(edges) > len(LAYERS)
    assert [edge for edge in edges if layer_of(edge[1]) < layer_of(edge[0])] == []


def test_nix_imports_form_no_circle():
    assert set(graphlib.TopologicalSorter(GRAPH).static_order()) == set(GRAPH)


@pytest.mark.parametrize(
    ("start", "module"), [("tool = [", "udp_drops.cli"), ("  run = ", "harness.run")]
)
def test_a_part_runs_without_the_rest(tmp_path, start, module):
    parts = (ROOT / "pkgs/netproof/parts.nix").read_text()
    listed = parts[parts.index("tool = [") : parts.index("]", parts.index(start))]
    names = re.findall(r'"(\w+)"', listed)
    assert not {"cli", "report", "program", "trial"} & set(names)
    package = ROOT / "pkgs/netproof/netproof"
    others = [each.name for each in package.iterdir() if each.stem not in names]
    shutil.copytree(
        package, tmp_path / "netproof", ignore=lambda at, _: others if Path(at) == package else []
    )
    command = [sys.executable, "-ESB", "-c", f"import netproof.{module}"]
    subprocess.run(command, cwd=tmp_path, check=True)
