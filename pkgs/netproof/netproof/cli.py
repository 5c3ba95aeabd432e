"""The command line."""

import argparse
import signal
import sys
from pathlib import Path

from netproof.commands.bench import bench
from netproof.commands.build import build
from netproof.commands.check import check
from netproof.errors import NetproofError
from netproof.manifest import load_manifest
from netproof.processes import say

EPILOG = """\
portable/run also takes:
  fetch     set the machine up and get the locked packages, and no more; takes --linux
  lock      refresh portable/debian.lock from the mirror
  --locked  stop if a locked package version cannot be had
"""


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="netproof",
        description="Build patched Linux kernels and prove each patch in multi-node VM tests.",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    command = commands.add_parser("bench", help="measure stock against patched (the default)")
    command.add_argument("scenarios", nargs="*", metavar="SCENARIO", help="default: all")
    command.add_argument(
        "--out", type=Path, metavar="DIR", help="folder for the results (default: results/DATE)"
    )
    command.add_argument(
        "--beside", metavar="VERSION", help="measure the stock kernel of this version as well"
    )

    command = commands.add_parser("check", help="run the tests")
    command.add_argument("names", nargs="*", metavar="NAME", help="a check or a scenario")
    command.add_argument("--quick", action="store_true", help="leave out what needs a kernel")

    command = commands.add_parser("build", help="build a test kernel and print its folder")
    command.add_argument(
        "kernel",
        nargs="?",
        default="patched",
        help="stock, patched (the default), controls or debug",
    )

    for command in commands.choices.values():
        command.add_argument("--linux", metavar="VERSION", help="version of Linux (default: 6.12)")
        command.add_argument(
            "--source", type=Path, metavar="PATH", help="build the kernels from this source tree"
        )

    if not arguments or arguments[0].startswith(("--out", "--beside", "--linux", "--source")):
        arguments = ["bench", *arguments]
    return parser.parse_args(arguments)


def run(arguments: list[str]) -> int:
    options = parse(arguments)
    try:
        manifest = load_manifest(options.linux, options.source)
        if options.command == "build":
            return build(manifest, options.kernel)
        if options.command == "check":
            return check(manifest, options.names, quick=options.quick)
        beside = None if options.beside is None else load_manifest(options.beside)
        return bench(manifest, options.scenarios, options.out, beside)
    except NetproofError as error:
        say(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        say("interrupted; finished builds are kept")
        return 130


def main() -> None:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
