"""The program: from the command line to a command, and from its errors to an exit status."""

import signal
import sys
import traceback
from argparse import Namespace

from netproof.cli.bench import bench
from netproof.cli.build import build
from netproof.cli.check import check
from netproof.cli.compare import compare
from netproof.cli.flags import EPILOG, parse
from netproof.cli.pin import pin
from netproof.cli.shell import shell
from netproof.cli.try_ import BAD_INPUT, UNTESTABLE, try_
from netproof.cli.verify import verify
from netproof.errors import NetproofError
from netproof.program.manifest import Manifest, load_manifest, versions
from netproof.program.processes import say
from netproof.program.selection import Selection
from netproof.program.source import read_version
from netproof.trial.kernel import Trial

__all__ = ["EPILOG", "main", "parse", "run"]


def _select(manifest: Manifest, options: Namespace, *, with_checks: bool) -> Selection:
    wanted = options.scenarios, options.step, options.size
    return Selection(manifest, *wanted, full=options.full, with_checks=with_checks)


def _try(options: Namespace) -> int:
    given = [each for each in (options.patches, options.tree, options.image) if each]
    if len(given) > 1 or not (given or options.config):
        raise NetproofError("try takes patches, --tree or --image, or a --config alone")
    if options.image and options.config:
        raise NetproofError("--config cannot change a kernel that is already built")
    version = options.linux or (read_version(options.tree).version if options.tree else None)
    if version and not options.linux and version not in versions():
        # A merged branch can be based on any older release.
        say(f"{options.tree} holds Linux {version}; netproof has {', '.join(versions())}")
        return UNTESTABLE
    manifest = load_manifest(version, options.source)
    selection = _select(manifest, options, with_checks=options.only != "bench")
    if options.only == "check":
        selection.measured = []
    if not selection.checked + selection.measured:
        raise NetproofError(f"--only {options.only} leaves none of those steps")
    base = options.on or ("stock" if options.tree or options.image else "patched")
    trial = Trial(base, options.patches, options.config, options.tree, options.image)
    return try_(
        manifest, trial, selection, options.out, rounds=options.rounds, profile=options.profile
    )


def _dispatch(options: Namespace) -> int:
    if options.command == "compare":
        return compare(options.old, options.new, options.side, options.out)
    if options.command == "pin":
        return pin(options.release, options.tarball)
    if options.command == "try":
        return _try(options)
    manifest = load_manifest(options.linux, options.source)
    match options.command:
        case "build":
            return build(manifest, options.kernel)
        case "check":
            return check(manifest, options.names, quick=options.quick, junit=options.junit)
        case "shell":
            return shell(manifest, options.scenario, options.kernel, options.node, gdb=options.gdb)
        case "verify":
            stress = {name: value for name in ("seed", "minutes") if (value := vars(options)[name])}
            names, builders = options.names, options.builders
            return verify(manifest, names, stress, builders, options.junit, only_list=options.list)
    return bench(
        manifest,
        _select(manifest, options, with_checks=False),
        options.out,
        None if options.beside is None else load_manifest(options.beside),
        rounds=options.rounds,
        profile=options.profile,
        against_itself=options.against_itself,
    )


def run(arguments: list[str]) -> int:
    is_try = arguments[:1] == ["try"]
    try:
        return _dispatch(parse(arguments))
    except SystemExit as ending:
        if ending.code and is_try:
            return BAD_INPUT
        raise
    except NetproofError as error:
        say(f"error: {error}")
        return BAD_INPUT if is_try else 1
    except KeyboardInterrupt:
        say("interrupted; finished builds are kept")
        return 130
    except Exception:
        if not is_try:
            raise
        traceback.print_exc()
        return BAD_INPUT


def main() -> None:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
