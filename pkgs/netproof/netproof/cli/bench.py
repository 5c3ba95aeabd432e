"""`netproof bench`: fresh runs on the stock and the patched kernel."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from netproof.cli import flags
from netproof.errors import NetproofError
from netproof.program.experiment import Experiment, new_folder
from netproof.program.manifest import load_manifest, variants_of
from netproof.program.nix import Nix
from netproof.program.processes import say
from netproof.program.rounds import Effort, Rounds
from netproof.results import CONTROLS

PURPOSE = "measure stock against patched (the default)"
STOCK_AGAIN = "stock again"
USUAL = Effort(rounds=3, minutes=2)


def add_flags(command: ArgumentParser) -> None:
    add = command.add_argument
    add("scenarios", nargs="*", metavar="SCENARIO", help="default: all")
    flags.add_measuring(command, USUAL)
    add("--beside", metavar="VERSION", help="measure the stock kernel of this version as well")
    add("--against-itself", action="store_true", help="stock against stock, to see the noise")
    flags.add_source(command)


def run(options: Namespace) -> int:
    manifest = flags.manifest_of(options)
    selection = flags.selection_of(options, manifest, with_checks=False)
    beside = None if options.beside is None else load_manifest(options.beside)
    if not selection.measured:
        raise NetproofError("those scenarios have no benchmarks; use check")
    if beside and beside["version"] == manifest["version"]:
        raise NetproofError(f"stock {beside['version']} is measured anyway; leave out --beside")
    out_dir = new_folder(options.out)

    # Everything is built first, so that no build disturbs a measurement.
    nix = Nix(manifest)
    drivers: dict[str, dict[str, Path]] = {}
    for scenario in selection.measured:
        say(f"building {scenario} and its kernels")
        variants = {variant: variant for variant in variants_of(manifest, scenario)}
        if selection.request["brief"]:
            variants.pop(CONTROLS, None)
        if options.against_itself:
            variants = {"stock": "stock", STOCK_AGAIN: "stock"}
        drivers[scenario] = {side: nix.driver(scenario, each) for side, each in variants.items()}
        if beside:
            drivers[scenario][f"stock {beside['version']}"] = Nix(beside).driver(scenario, "stock")

    compared = ("stock", STOCK_AGAIN if options.against_itself else "patched")
    experiment = Experiment(manifest, compared, out_dir)
    effort = flags.effort_of(options, selection, USUAL)
    rounds = Rounds(experiment, drivers, selection, effort)
    with experiment.recording():
        rounds.run_first()
        rounds.run_more(
            lambda metrics: [each for each in metrics if each.verdict == "inconclusive"]
        )
        if options.profile:
            rounds.profile()
    return 0
