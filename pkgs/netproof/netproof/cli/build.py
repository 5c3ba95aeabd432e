"""`netproof build`: a test kernel."""

from argparse import ArgumentParser, Namespace

from netproof.cli import flags
from netproof.program.manifest import require_known
from netproof.program.nix import Nix

PURPOSE = "build a test kernel and print its folder"


def add_flags(command: ArgumentParser) -> None:
    command.add_argument(
        "kernel",
        nargs="?",
        default="patched",
        help="stock, patched (the default), controls or debug",
    )
    flags.add_source(command)


def run(options: Namespace) -> int:
    manifest = flags.manifest_of(options)
    require_known("kernel", [options.kernel], manifest["kernels"])
    print(Nix(manifest).kernel(options.kernel))
    return 0
