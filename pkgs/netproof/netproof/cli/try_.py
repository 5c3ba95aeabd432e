"""`netproof try`: a verdict on the user's own kernel, with exit codes for `git bisect run`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from netproof.cli import flags
from netproof.errors import NetproofError, UntestableError
from netproof.program.manifest import load_manifest, versions
from netproof.program.processes import say
from netproof.program.rounds import Effort
from netproof.program.source import read_version
from netproof.results import Judgement
from netproof.text import inert
from netproof.trial.files import MOST_MEBIBYTES, STANDARD_INPUT
from netproof.trial.judging import judge
from netproof.trial.kernel import Trial

PURPOSE = "judge your own patches, tree, image or config"
EPILOG = """\
exit status, as `git bisect run` takes it:
  0    good: every check passed, and the evidence rules a slowdown out
  1    bad: a check failed, the kernel reported a fault, or a figure is worse
  125  undecided: a slowdown is neither shown nor ruled out
       untestable: it does not apply, build or boot, or the failure is not of its making
  128  wrong usage or input
"""
STATUSES = {"good": 0, "bad": 1, "undecided": 125, "untestable": 125}
# Stops a bisection, where 1 or 2 would mark every commit as bad.
BAD_INPUT = 128
USUAL = Effort(rounds=2, minutes=5)


def add_flags(command: ArgumentParser) -> None:
    command.epilog = EPILOG
    add = command.add_argument
    add(
        "patches",
        nargs="*",
        type=Path,
        metavar="PATCH",
        help=f"a diff, mail or mbox of up to {MOST_MEBIBYTES} MiB, a folder of those,"
        " a quilt series, or - for standard input",
    )
    add("--commits", metavar="RANGE", help="judge these commits, such as main..topic, or just one")
    add("--repo", type=Path, metavar="PATH", help="the repository of --commits (default: .)")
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
    flags.add_measuring(command, USUAL)
    flags.add_source(command)


def run(options: Namespace) -> int:
    trial = _trial_of(options)
    version = options.linux or (read_version(options.tree).version if options.tree else None)
    if version and not options.linux and version not in versions():
        # A merged branch can be based on any older release.
        say(f"{options.tree} holds Linux {version}; netproof has {', '.join(versions())}")
        return STATUSES["untestable"]
    manifest = load_manifest(version, options.source)
    selection = flags.selection_of(options, manifest, with_checks=options.only != "bench")
    if options.only == "check":
        selection.measured = []
    if not selection.checked + selection.measured:
        raise NetproofError(f"--only {options.only} leaves none of those steps")

    effort = flags.effort_of(options, selection, USUAL)
    try:
        verdict = judge(manifest, trial, selection, effort, options.out, profile=options.profile)
    except UntestableError as error:
        say(f"error: {error}")
        verdict = Judgement(word="untestable", cause=str(error).splitlines()[0])
    print(f"Verdict: {verdict['word']}: {inert(verdict['cause'])}")
    return STATUSES[verdict["word"]]


def _trial_of(options: Namespace) -> Trial:
    kinds = (options.patches, options.commits, options.tree, options.image)
    given = [each for each in kinds if each]
    if len(given) > 1 or not (given or options.config):
        raise NetproofError("try takes patches, --commits, --tree or --image, or a --config alone")
    if options.repo and not options.commits:
        raise NetproofError("--repo only says where to find --commits")
    if (options.patches + options.config).count(STANDARD_INPUT) > 1:
        raise NetproofError("- is given twice, but standard input can be read only once")
    if options.image and options.config:
        raise NetproofError("--config cannot change a kernel that is already built")
    base = options.on or ("stock" if options.tree or options.image else "patched")
    return Trial(
        base=base,
        patches=options.patches,
        fragments=options.config,
        tree=options.tree,
        image=options.image,
        commits=options.commits,
        repository=options.repo or Path(),
    )
