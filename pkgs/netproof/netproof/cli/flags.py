"""The grammar of the command line."""

import argparse
import re
from pathlib import Path

from netproof.cli.bench import ROUNDS
from netproof.trial.files import MOST_MEBIBYTES

EPILOG = """\
portable/run also takes:
  fetch     set the machine up and get the locked packages, and no more; takes --linux
  lock      refresh portable/debian.lock from the mirror
  --locked  stop if a locked package version cannot be had
"""
TRY_EPILOG = """\
exit status, as `git bisect run` takes it:
  0    good: no check failed, and nothing was found worse
  1    bad: a check failed, the kernel reported a fault, or a figure is worse
  125  untestable: it does not apply, build or boot, or the failure is not of its making
  128  wrong usage or input
"""


def positive(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text) or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, found {text!r}")
    return int(text)


def size(text: str) -> tuple[str, int]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=NUMBER, found {text!r}")
    return name, positive(value)


def _add_measuring(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--out", type=Path, metavar="DIR", help="folder for the results (default: results/DATE)")
    add("--full", action="store_true", help="every benchmark, at its full size")
    add("--step", action="append", default=[], metavar="NAME", help="only this step; may recur")
    add(
        "--size",
        type=size,
        action="append",
        default=[],
        metavar="NAME=N",
        help="set one of the benchmarks' sizes, such as vlans=1000; may recur",
    )
    add(
        "--rounds",
        type=positive,
        default=ROUNDS,
        metavar="N",
        help=f"boots of each kernel (default: {ROUNDS}); more give narrower intervals",
    )
    add("--profile", action="store_true", help="add a run with perf on the device under test")


def _add_bench(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("scenarios", nargs="*", metavar="SCENARIO", help="default: all")
    _add_measuring(command)
    add("--beside", metavar="VERSION", help="measure the stock kernel of this version as well")
    add("--against-itself", action="store_true", help="stock against stock, to see the noise")


def _add_try(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add(
        "patches",
        nargs="*",
        type=Path,
        metavar="PATCH",
        help=f"a diff, mail or mbox of up to {MOST_MEBIBYTES} MiB, a folder of those,"
        " or a quilt series",
    )
    add("--tree", type=Path, metavar="PATH", help="judge this kernel tree as it is")
    add("--image", type=Path, metavar="PATH", help="judge this bzImage")
    add(
        "--config",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="change the config by this fragment; may recur",
    )
    add(
        "--on",
        choices=("stock", "patched"),
        help="the kernel to patch and to compare with (default: patched; for a tree or an"
        " image, stock)",
    )
    add(
        "-s",
        "--scenario",
        dest="scenarios",
        action="append",
        default=[],
        metavar="NAME",
        help="default: all; may recur",
    )
    add("--only", choices=("check", "bench"), help="leave the other half out")
    _add_measuring(command)


def _add_check(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("names", nargs="*", metavar="NAME", help="a check or a scenario")
    add("--quick", action="store_true", help="leave out what needs a kernel")
    add("--junit", type=Path, metavar="FILE", help="write the outcomes there as JUnit XML")


def _add_verify(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("names", nargs="*", metavar="NAME", help="a proof or a group (default: all)")
    add("--list", action="store_true", help="print the groups and their proofs, and run none")
    add("--seed", type=positive, metavar="N", help="of the race stress (default: 1)")
    add("--minutes", type=positive, metavar="N", help="of the race stress (default: 3)")
    add("--builders", metavar="SPEC", help="remote builders, as Nix takes them")
    add("--junit", type=Path, metavar="FILE", help="write the outcomes there as JUnit XML")


def _add_build(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "kernel",
        nargs="?",
        default="patched",
        help="stock, patched (the default), controls or debug",
    )


def _add_shell(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("scenario", metavar="SCENARIO", help="whose topology to boot")
    add("--node", metavar="NAME", help="where the first shell opens (default: dut)")
    add("--kernel", default="patched", help="stock, patched (the default) or debug")
    add("--gdb", action="store_true", help="give each node a gdb stub")


def _add_compare(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("old", type=Path, metavar="OLD", help="a results.json, or its folder")
    add("new", type=Path, nargs="?", metavar="NEW", help="without it, OLD's own report")
    add("--side", metavar="NAME", help="the kernel to take from each (default: the judged one)")
    add("--out", type=Path, metavar="DIR", help="write the comparison and its reports there")


def _add_pin(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("release", metavar="RELEASE", help="such as 6.12.122")
    add("--tarball", type=Path, metavar="FILE", help="its .tar.xz, instead of a download")


COMMANDS = {
    "bench": (_add_bench, "measure stock against patched (the default)"),
    "try": (_add_try, "judge your own patches, tree, image or config"),
    "check": (_add_check, "run the tests"),
    "verify": (_add_verify, "run the long proofs"),
    "build": (_add_build, "build a test kernel and print its folder"),
    "shell": (_add_shell, "boot a scenario's topology and open a shell on a node"),
    "compare": (_add_compare, "compare two saved results"),
    "pin": (_add_pin, "try the series on a stable release, and move to it if all passes"),
}


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="netproof",
        description="Build patched Linux kernels and prove each patch in multi-node VM tests.",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (add_own, purpose) in COMMANDS.items():
        command = commands.add_parser(
            name,
            help=purpose,
            description=f"{purpose[0].upper()}{purpose[1:]}.",
            epilog=TRY_EPILOG if name == "try" else None,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        add_own(command)
        if name not in ("compare", "pin"):
            add = command.add_argument
            add("--linux", metavar="VERSION", help="version of Linux (default: 6.12)")
            add("--source", type=Path, metavar="PATH", help="build all kernels from this tree")

    if not arguments or (arguments[0].startswith("--") and not "--help".startswith(arguments[0])):
        arguments = ["bench", *arguments]
    return parser.parse_args(arguments)
