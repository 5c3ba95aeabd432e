"""The flags that describe a user's change to the kernel, for `try`, `shell` and `build`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from netproof.errors import NetproofError, UntestableError
from netproof.program.manifest import Manifest, load_manifest, require_known, versions
from netproof.program.source import read_version
from netproof.trial.files import MOST_MEBIBYTES, STANDARD_INPUT
from netproof.trial.kernel import Trial


def add_flags(command: ArgumentParser, *, takes_image: bool = True) -> None:
    add = command.add_argument
    add(
        "patches",
        nargs="*",
        type=Path,
        metavar="PATCH",
        help=f"a diff, mail or mbox of up to {MOST_MEBIBYTES} MiB, a folder of those,"
        " a quilt series, or - for standard input",
    )
    add("--commits", metavar="RANGE", help="take these commits, such as main..topic, or just one")
    add("--repo", type=Path, metavar="PATH", help="the repository of --commits (default: .)")
    add("--tree", type=Path, metavar="PATH", help="take this kernel tree as it is")
    if takes_image:
        add("--image", type=Path, metavar="PATH", help="take this bzImage")
    else:
        command.set_defaults(image=None)
    add(
        "--config",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="change the config by this fragment, or by one CONFIG_NAME=value; may recur",
    )
    add("--debug", action="store_true", help="use a kernel with KASAN, lockdep and kmemleak")


def take_name(options: Namespace, kind: str, first: str | None, known: list[str]) -> str | None:
    """An optional name comes before the patches. Return it, or else move it to them."""
    if first is None or first in known:
        return first
    if not (Path(first).exists() or first == str(STANDARD_INPUT) or {".", "/"} & set(first)):
        require_known(kind, [first], known)
    options.patches.insert(0, Path(first))
    return None


def trial_of(options: Namespace, base: str | None, *, is_wide: bool) -> Trial:
    """`base` is stock, patched or debug, if the user has chosen."""
    if sum(map(bool, (options.patches, options.commits, options.tree, options.image))) > 1:
        raise NetproofError("give only one of patches, --commits, --tree and --image")
    if options.repo and not options.commits:
        raise NetproofError("--repo only says where to find --commits")
    if (options.patches + options.config + vars(options).get("scripts", [])).count(
        STANDARD_INPUT
    ) > 1:
        raise NetproofError("- is given twice, but standard input can be read only once")
    if options.image and (options.config or options.debug):
        flag = "--config" if options.config else "--debug"
        raise NetproofError(f"{flag} cannot change a kernel that is already built")
    usual = "stock" if options.tree or options.image else "patched"
    return Trial(
        base="patched" if base == "debug" else base or usual,
        is_wide=is_wide,
        is_debug=options.debug or base == "debug",
        patches=options.patches,
        fragments=options.config,
        tree=options.tree,
        image=options.image,
        commits=options.commits,
        repository=options.repo or Path(),
    )


def manifest_of(options: Namespace) -> Manifest:
    version = options.linux or (read_version(options.tree).version if options.tree else None)
    if version and not options.linux and version not in versions():
        # A merged branch can be based on any older release.
        raise UntestableError(
            f"{options.tree} holds Linux {version}; netproof has {', '.join(versions())}"
        )
    return load_manifest(version, options.source)
