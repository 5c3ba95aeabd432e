"""`netproof bench`: fresh runs on the stock and the patched kernel."""

from pathlib import Path

from netproof.errors import NetproofError
from netproof.program.experiment import Experiment, new_folder
from netproof.program.manifest import Manifest, variants_of
from netproof.program.nix import Nix
from netproof.program.processes import say
from netproof.program.selection import Selection
from netproof.results import CONTROLS

ROUNDS = 3
STOCK_AGAIN = "stock again"


def bench(
    manifest: Manifest,
    scenarios: list[str] | Selection,
    out_dir: Path | None,
    beside: Manifest | None = None,
    *,
    rounds: int = ROUNDS,
    profile: bool = False,
    against_itself: bool = False,
) -> int:
    selection = (
        Selection(manifest, scenarios, [], [], full=False)
        if isinstance(scenarios, list)
        else scenarios
    )
    if not selection.measured:
        raise NetproofError("those scenarios have no benchmarks; use check")
    if beside and beside["version"] == manifest["version"]:
        raise NetproofError(f"stock {beside['version']} is measured anyway; leave out --beside")
    out_dir = new_folder(out_dir)

    # Everything is built first, so that no build disturbs a measurement.
    nix = Nix(manifest)
    drivers: dict[str, dict[str, Path]] = {}
    for scenario in selection.measured:
        say(f"building {scenario} and its kernels")
        variants = {variant: variant for variant in variants_of(manifest, scenario)}
        if selection.request["brief"]:
            variants.pop(CONTROLS, None)
        if against_itself:
            variants = {"stock": "stock", STOCK_AGAIN: "stock"}
        drivers[scenario] = {side: nix.driver(scenario, each) for side, each in variants.items()}
        if beside:
            drivers[scenario][f"stock {beside['version']}"] = Nix(beside).driver(scenario, "stock")

    compared = ("stock", STOCK_AGAIN if against_itself else "patched")
    experiment = Experiment(manifest, compared, out_dir)
    with experiment.recording():
        experiment.measure(drivers, selection, rounds)
        if profile:
            experiment.profile(drivers, selection)
    return 0
