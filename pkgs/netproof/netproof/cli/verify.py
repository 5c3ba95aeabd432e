"""`netproof verify`: the long proofs."""

from argparse import ArgumentParser, Namespace

from netproof.cli import flags
from netproof.errors import NetproofError
from netproof.program import tally
from netproof.program.manifest import Manifest, require_known
from netproof.program.nix import Nix
from netproof.program.processes import say
from netproof.report.plain import align

PURPOSE = "run the long proofs"
STRESS = "NETPROOF_STRESS"


def add_flags(command: ArgumentParser) -> None:
    add = command.add_argument
    add("names", nargs="*", metavar="NAME", help="a proof or a group (default: all)")
    add("--list", action="store_true", help="print the groups and their proofs, and run none")
    add("--seed", type=flags.positive, metavar="N", help="of the race stress (default: 1)")
    add("--minutes", type=flags.positive, metavar="N", help="of the race stress (default: 3)")
    add("--builders", metavar="SPEC", help="remote builders, as Nix takes them")
    flags.add_junit(command)
    flags.add_source(command)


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


def run(options: Namespace) -> int:
    manifest = flags.manifest_of(options)
    builders, junit = options.builders, options.junit
    stress = {name: value for name in ("seed", "minutes") if (value := vars(options)[name])}
    selected = select_proofs(manifest, options.names)
    if options.list:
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
