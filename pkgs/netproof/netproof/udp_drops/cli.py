"""The command line of netproof-udp-drops."""

import argparse
import json
import math
import os
import resource
import signal
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path

from netproof.errors import NetproofError
from netproof.linux.btf import Btf, BtfError
from netproof.linux.files import read
from netproof.linux.namespaces import ROOT_NAMESPACE, network_namespace
from netproof.udp_drops import findings, sources, tracefs
from netproof.udp_drops.advice import Sysctls
from netproof.udp_drops.watch import Watch

PROGRAM = "netproof-udp-drops"
_LACKS = {
    "probe": "the warning for a buffer that fills without a drop",
    "counters": "causes, exact peaks, brief sockets, and the sizes that exact advice needs",
}


def _seconds(text: str) -> float:
    try:
        if 0 < (seconds := float(text)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a positive number of seconds")


def _btf_file(text: str) -> Path:
    try:
        with open(text, "rb") as file:
            # A kernel's is a few MiB. The limit guards against a device or a disk image.
            Btf(file.read(1 << 28))
    except OSError as error:
        raise argparse.ArgumentTypeError(f"cannot read {text}: {error.strerror}") from error
    except BtfError as error:
        raise argparse.ArgumentTypeError(f"{text} is of no use: {error}") from error
    return Path(text).resolve()


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog=PROGRAM,
        description="Watch for a while, then say which UDP sockets dropped datagrams, why, and"
        " what to change. Run it as root on the host. Ctrl-C ends the watch early.",
    )
    parser.add_argument(
        "--seconds", type=_seconds, default=10.0, help="how long to watch (default: 10)"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument(
        "--source",
        choices=("events", "probe", "counters"),
        help="use this source or fail (default: the first that works)",
    )
    parser.add_argument(
        "--btf",
        type=_btf_file,
        metavar="FILE",
        help=f"the running kernel's types, for the probe (default: {sources.KERNEL_BTF})",
    )
    return parser.parse_args(arguments)


def _open_source(
    stack: ExitStack, options: argparse.Namespace
) -> tuple[str, sources.Source | None, list[str]]:
    """Return the source's name, the source, and what is missing for want of a better one."""
    openers: dict[str, Callable[[], AbstractContextManager[sources.Source]]] = {
        "events": sources.events,
        "probe": lambda: sources.probe(options.btf or sources.KERNEL_BTF),
    }
    reasons: dict[str, None] = {}
    for name, opener in openers.items():
        if options.source not in (None, name):
            continue
        try:
            tracefs.remove_leftovers()
            return name, stack.enter_context(opener()), _missing(name, list(reasons))
        except PermissionError:
            reason = "tracing needs root, on a kernel that is not locked down"
        except (OSError, sources.UnavailableError) as error:
            reason = str(error)
        if options.source:
            raise NetproofError(f"cannot use --source {name}: {reason}")
        reasons[reason] = None
    return "counters", None, _missing("counters", list(reasons))


def _missing(source: str, reasons: list[str]) -> list[str]:
    if source not in _LACKS:
        return []
    return [_LACKS[source] + (f": {'; '.join(reasons)}" if reasons else "")]


def _read_sysctls() -> Sysctls:
    """Older kernels show them only in the initial namespace."""
    paths = [f"/proc/sys/net/core/{name}" for name in Sysctls._fields]
    try:
        with nullcontext() if os.path.exists(paths[0]) else network_namespace(ROOT_NAMESPACE):
            return Sysctls(*(int(read(path)) for path in paths))
    except OSError as error:
        raise NetproofError(f"cannot read {paths[0]} from here; run as root on the host") from error


def watch(options: argparse.Namespace) -> findings.Findings:
    signals: list[int] = []
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # nohup ignores SIGHUP, and a shell ignores SIGINT for a job in the background.
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, lambda number, _: signals.append(number))
    # Each namespace takes two descriptors.
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    sysctls = _read_sysctls()
    with ExitStack() as stack:
        name, source, missing = _open_source(stack, options)
        watching = Watch(source)
        print(f"{PROGRAM}: watching for {options.seconds:g} s", file=sys.stderr, flush=True)
        watching.run(options.seconds, lambda: bool(signals))
    return findings.conclude(watching, name, missing, sysctls)


def run(arguments: list[str]) -> int:
    options = parse(arguments)
    try:
        found = watch(options)
    except (NetproofError, OSError) as error:
        print(f"{PROGRAM}: error: {error}", file=sys.stderr)
        return 1
    print(json.dumps(found, indent=1) + "\n" if options.json else findings.render(found), end="")
    return 0


def main() -> None:
    sys.exit(run(sys.argv[1:]))
