"""`netproof check`: the tests."""

from netproof.errors import NetproofError
from netproof.manifest import Manifest, require_known, variants_of
from netproof.nix import Nix
from netproof.processes import say


def select_checks(manifest: Manifest, names: list[str], *, quick: bool) -> list[str]:
    """Expand a scenario's name to its checks on each kernel but the debug one."""
    known = manifest["checks"] + manifest["slow_checks"] + manifest["scenarios"]
    require_known("check", names, sorted(known))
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


def check(manifest: Manifest, names: list[str], *, quick: bool) -> int:
    selected = select_checks(manifest, names, quick=quick)
    nix = Nix(manifest)
    say(f"checking {', '.join(selected)}")
    is_whole_flake = manifest["is_default"] and "tree" not in manifest and not (names or quick)
    succeeded = nix.flake_check() if is_whole_flake else nix.build_checks(selected)
    outcomes = {name: succeeded or nix.has_passed(name) for name in selected}
    if not succeeded and all(outcomes.values()):
        outcomes["the flake's other outputs"] = False

    for name, passed in outcomes.items():
        print(f"{'pass' if passed else 'FAIL'}  {name}")
    passes = sum(outcomes.values())
    print(f"{passes} passed, {len(outcomes) - passes} failed")
    return 0 if succeeded else 1
