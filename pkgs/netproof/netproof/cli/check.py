"""`netproof check`: the tests."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from netproof.cli import flags
from netproof.errors import NetproofError
from netproof.program import own_scenarios, tally
from netproof.program.manifest import Manifest, require_known, variants_of
from netproof.program.nix import Nix
from netproof.program.processes import say

PURPOSE = "run the tests"


def add_flags(command: ArgumentParser) -> None:
    add = command.add_argument
    add("names", nargs="*", metavar="NAME", help="a check, a scenario or a scenario's folder")
    add("--quick", action="store_true", help="leave out what needs a kernel")
    flags.add_junit(command)
    flags.add_source(command)


def _checks_of(manifest: Manifest) -> list[str]:
    return manifest["checks"] + manifest["slow_checks"]


def run(options: Namespace) -> int:
    manifest = flags.manifest_of(options)
    names = [
        name if name in _checks_of(manifest) else own_scenarios.admit(manifest, [name])[0]
        for name in options.names
    ]
    return check(manifest, names, quick=options.quick, junit=options.junit)


def select_checks(manifest: Manifest, names: list[str], *, quick: bool) -> list[str]:
    """Expand a scenario's name to its checks on each kernel but the debug one."""
    require_known("check", names, sorted(_checks_of(manifest) + manifest["scenarios"]))
    selected: list[str] = []
    for name in names or manifest["checks"]:
        if name in manifest["scenarios"]:
            selected += [f"{name}-{variant}" for variant in variants_of(manifest, name)]
        else:
            selected.append(name)
    if quick:
        selected = [name for name in selected if name in manifest["quick_checks"]]
    if not selected:
        raise NetproofError("--quick leaves none of those checks: each needs a kernel")
    return list(dict.fromkeys(selected))


def check(manifest: Manifest, names: list[str], *, quick: bool, junit: Path | None = None) -> int:
    selected = select_checks(manifest, names, quick=quick)
    tally.require_writable(junit)
    nix = Nix(manifest)
    say(f"checking {', '.join(selected)}")
    is_whole_flake = manifest["is_default"] and "tree" not in manifest and not (names or quick)
    succeeded = nix.flake_check() if is_whole_flake else nix.build_checks(selected)
    passed = tally.gather(nix, selected, junit, succeeded=succeeded)
    for name, has_passed in passed.items():
        print(f"{'pass' if has_passed else 'FAIL'}  {name}")
    print(tally.total(passed))
    return 0 if succeeded else 1
