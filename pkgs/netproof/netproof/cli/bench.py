"""`netproof bench`: fresh runs on the stock and the patched kernel."""

from argparse import ArgumentParser, Namespace
from typing import get_args

from netproof.cli import flags
from netproof.contract.request import Clock
from netproof.errors import NetproofError
from netproof.program import own_scenarios
from netproof.program.drivers import Driver
from netproof.program.experiment import Experiment, new_folder
from netproof.program.manifest import Manifest, load_manifest, variants_of
from netproof.program.nix import FIRST_BUILD, Nix
from netproof.program.processes import say
from netproof.program.rounds import Effort, Rounds
from netproof.program.selection import Selection
from netproof.results import CONTROLS, series_of, side_after

PURPOSE = "measure stock against patched (the default)"
STOCK_AGAIN = "stock again"
USUAL = Effort(rounds=3, minutes=2)


def add_flags(command: ArgumentParser) -> None:
    add = command.add_argument
    add("scenarios", nargs="*", metavar="SCENARIO", help="one of ours, or a folder (default: all)")
    flags.add_measuring(command, USUAL)
    add("--clock", choices=get_args(Clock.__value__), help="only the benchmarks on this clock")
    add("--beside", metavar="VERSION", help="judge against the stock kernel of this version too")
    add("--against-itself", action="store_true", help="stock against stock, to see the noise")
    flags.add_source(command)


def run(options: Namespace) -> int:
    manifest = flags.manifest_of(options)
    names = own_scenarios.admit(manifest, options.scenarios) or manifest["scenarios"]
    selection = Selection(
        manifest,
        names,
        options.step,
        options.size,
        full=options.full,
        with_checks=False,
        clock=options.clock,
    )
    beside = None if options.beside is None else load_manifest(options.beside)
    if not selection.measured and options.clock:
        raise NetproofError(
            f"none of the chosen benchmarks is on the clock '{options.clock}'."
            " Some run only with --full or --step"
        )
    if not selection.measured:
        raise NetproofError("those scenarios have no benchmarks; use check")
    if beside and beside["version"] == manifest["version"]:
        raise NetproofError(f"stock {beside['version']} is measured anyway; leave out --beside")
    if options.each and options.against_itself:
        raise NetproofError("--each needs the series, which --against-itself leaves out")
    if beside:
        own_scenarios.admit(beside, options.scenarios)
    out_dir = new_folder(options.out)

    # Everything is built first, so that no build disturbs a measurement.
    nix = Nix(manifest)
    drivers: dict[str, dict[str, Driver]] = {}
    say(f"building the kernels. {FIRST_BUILD}")
    for scenario in selection.measured:
        variants = {variant: variant for variant in variants_of(manifest, scenario)}
        if selection.request["brief"]:
            variants.pop(CONTROLS, None)
        if options.against_itself:
            variants = {"stock": "stock", STOCK_AGAIN: "stock"}
        if options.each:
            variants |= _around_the_patches_of(manifest, scenario)
        drivers[scenario] = nix.drivers(scenario, variants)
        if beside:
            drivers[scenario][f"stock {beside['version']}"] = Nix(beside).driver(scenario, "stock")

    compared = ("stock", STOCK_AGAIN if options.against_itself else "patched")
    experiment = Experiment(manifest, compared, out_dir)
    if options.each:
        patches = [patch["name"] for patch in manifest["series"]]
        experiment.results["series"] = series_of(patches, compared)
    effort = flags.effort_of(options, len(selection.measured), USUAL)
    rounds = Rounds(experiment, drivers, selection, effort)
    with experiment.recording():
        rounds.run_first()
        rounds.run_more(
            lambda metrics: [each for each in metrics if each.verdict == "inconclusive"]
        )
        rounds.profile(everything=options.profile)
    return 0


def _around_the_patches_of(manifest: Manifest, scenario: str) -> dict[str, str]:
    """Return by side the kernels just before and after each patch that the scenario proves."""
    series = manifest["series"]
    counts = {
        count
        for number, patch in enumerate(series, 1)
        if any(proof.startswith(f"{scenario}:") for proof in patch["proofs"])
        for count in (number - 1, number)
    }
    return {side_after(each): f"up-to-{each}" for each in sorted(counts - {0, len(series)})}
