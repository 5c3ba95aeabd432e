"""`netproof source`: a tree to write a patch against."""

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from netproof.cli import flags
from netproof.errors import NetproofError
from netproof.program.nix import Nix
from netproof.program.processes import say
from netproof.trial import checkout
from netproof.trial.git import Git

PURPOSE = "write the kernel's source as a git repository, to patch it"


def add_flags(command: ArgumentParser) -> None:
    add = command.add_argument
    add("folder", type=Path, metavar="FOLDER", help="a folder that does not exist yet")
    add(
        "--on",
        choices=("stock", "patched"),
        default="patched",
        help="the kernel that you will give to try --on (default: patched)",
    )
    flags.add_source(command)


def run(options: Namespace) -> int:
    manifest = flags.manifest_of(options)
    if options.folder.exists():
        raise NetproofError(f"{options.folder} exists already; name a new folder")
    if not options.folder.parent.is_dir():
        raise NetproofError(f"there is no folder {options.folder.parent}")
    nix = Nix(manifest)
    source, series = nix.source(), nix.series() if options.on == "patched" else []
    say(f"writing the source of the {options.on} kernel")
    git = Git(manifest["git"], options.folder)
    try:
        checkout.write(git, source, series, manifest["version"])
    except BaseException:
        # Half a tree would pass for the source, and would block the next attempt.
        shutil.rmtree(options.folder)
        raise
    say("edit the files there, save `git diff` as a patch, and give that to try")
    print(options.folder)
    return 0
