"""`netproof build`: a test kernel."""

from argparse import ArgumentParser, Namespace

from netproof.cli import change, flags
from netproof.errors import NetproofError
from netproof.program.nix import Nix
from netproof.results import CONTROLS
from netproof.trial.kernel import prepared

PURPOSE = "build a test kernel, with any change of yours, and print its folder"


def add_flags(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "kernel",
        nargs="?",
        metavar="KERNEL",
        help="stock, patched (the default), controls or debug",
    )
    change.add_flags(command, takes_image=False)
    add("--wide", action="store_true", help="use the config that scripts and selftests run on")
    flags.add_source(command)


def run(options: Namespace) -> int:
    manifest = change.manifest_of(options)
    name = change.take_name(options, "kernel", options.kernel, manifest["kernels"])
    trial = change.trial_of(options, name, is_wide=options.wide)
    if not (trial.changes_anything or options.wide or options.debug):
        print(Nix(manifest).kernel(name or "patched"))
    elif name == CONTROLS:
        raise NetproofError("the controls kernel cannot be changed; choose stock or patched")
    else:
        with prepared(manifest, trial) as ready:
            print(ready.nix.kernel(trial.kernel))
    return 0
