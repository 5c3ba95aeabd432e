"""`netproof verify`: the long proofs."""

from collections.abc import Mapping
from pathlib import Path

from netproof.errors import NetproofError
from netproof.program import tally
from netproof.program.manifest import Manifest, require_known
from netproof.program.nix import Nix
from netproof.program.processes import say
from netproof.report.plain import align

STRESS = "NETPROOF_STRESS"


def select_proofs(manifest: Manifest, names: list[str]) -> dict[str, str]:
    """Return the group of each proof that is named, or whose group is."""
    groups = manifest["proofs"]
    group_of = {proof: group for group, proofs in groups.items() for proof in proofs}
    require_known("proof or group", names, list(dict.fromkeys([*groups, *group_of])))
    return {
        proof: group
        for proof, group in group_of.items()
        if not names or proof in names or group in names
    }


def verify(
    manifest: Manifest,
    names: list[str],
    stress: Mapping[str, int],
    builders: str | None,
    junit: Path | None,
    *,
    only_list: bool,
) -> int:
    selected = select_proofs(manifest, names)
    if only_list:
        print(*(f"{group:14}{proof}" for proof, group in selected.items()), sep="\n")
        return 0
    if stress and "stress" not in selected:
        raise NetproofError("--seed and --minutes are for the stress proof, which is not named")
    tally.require_writable(junit)

    nix = Nix(manifest, "proofs", ["--builders", builders] if builders else [])
    if stress:
        nix.give(STRESS, stress)
    say(f"verifying {', '.join(dict.fromkeys(selected.values()))}: {len(selected)} proofs")
    succeeded = nix.build_checks(list(selected))
    passed = tally.gather(nix, list(selected), junit, succeeded=succeeded)
    width = max(map(len, passed))
    rows = [
        [f"{selected.get(name, ''):14}{name:{width}}", "pass" if has_passed else "FAIL"]
        for name, has_passed in passed.items()
    ]
    print(*align(rows), tally.total(passed), sep="\n")
    return 0 if succeeded else 1
