"""The program: from the command line to a command, and from its errors to an exit status."""

import signal
import sys
import traceback
from argparse import ArgumentParser, RawDescriptionHelpFormatter

from netproof.cli import bench, build, check, compare, export, pin, shell, source, try_, verify
from netproof.errors import NetproofError
from netproof.program.processes import say

# Each has a PURPOSE, add_flags() and run().
COMMANDS = {
    "bench": bench,
    "try": try_,
    "source": source,
    "check": check,
    "verify": verify,
    "build": build,
    "shell": shell,
    "compare": compare,
    "export": export,
    "pin": pin,
}
EPILOG = """\
portable/run also takes:
  fetch     set the machine up and get the locked packages, and no more; takes --linux
  lock      refresh portable/debian.lock from the mirror
  --locked  stop if a locked package version cannot be had
"""


def _dispatch(arguments: list[str]) -> int:
    parser = ArgumentParser(
        prog="netproof",
        description="Build patched Linux kernels and prove each patch in multi-node VM tests.",
        epilog=EPILOG,
        formatter_class=RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        command = commands.add_parser(
            name,
            help=module.PURPOSE,
            description=f"{module.PURPOSE[0].upper()}{module.PURPOSE[1:]}.",
            formatter_class=RawDescriptionHelpFormatter,
        )
        module.add_flags(command)

    if not arguments or (arguments[0].startswith("--") and not "--help".startswith(arguments[0])):
        arguments = ["bench", *arguments]
    options = parser.parse_args(arguments)
    status: int = COMMANDS[options.command].run(options)
    return status


def run(arguments: list[str]) -> int:
    is_try = arguments[:1] == ["try"]
    try:
        return _dispatch(arguments)
    except SystemExit as ending:
        if ending.code and is_try:
            return try_.BAD_INPUT
        raise
    except (NetproofError, OSError) as error:
        say(f"error: {error}")
        return try_.BAD_INPUT if is_try else 1
    except KeyboardInterrupt:
        say("interrupted; finished builds are kept")
        return 130
    except Exception:
        if not is_try:
            raise
        traceback.print_exc()
        return try_.BAD_INPUT


def main() -> None:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
