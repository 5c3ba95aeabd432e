"""`netproof try`: a verdict on the user's own kernel, with exit codes for `git bisect run`."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from netproof.cli import change, flags
from netproof.errors import NetproofError, UntestableError
from netproof.program import own_scenarios
from netproof.program.manifest import Manifest
from netproof.program.rounds import Effort
from netproof.program.selection import Selection
from netproof.results import Judgement
from netproof.text import inert
from netproof.trial import gate, scripts
from netproof.trial.judging import Wishes, judge
from netproof.trial.kernel import prepared

PURPOSE = "judge your own patches, tree, image or config"
EPILOG = """\
exit status, as `git bisect run` takes it:
  0    good: your script shows a cure, no check failed, and a slowdown is ruled out
  1    bad: a script or a check failed, the kernel reported a fault, or a figure is worse
  125  undecided: your script shows no cure, or a slowdown is neither shown nor ruled out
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
    change.add_flags(command)
    add(
        "--on",
        choices=("stock", "patched"),
        help="the kernel to patch and to compare with (default: patched; for a tree or an"
        " image, stock)",
    )
    add(
        "--script",
        dest="scripts",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="run this as root, without and with your change; may recur",
    )
    add(
        "--selftest",
        dest="selftests",
        action="append",
        default=[],
        metavar="TEST",
        help="the same for one of the kernel's own, such as 'net/fib_tests.sh -t down'; may recur",
    )
    add("--guard", action="store_true", help="ask for no cure: it is enough to pass")
    flags.add_timeout(
        command, f"{scripts.SCRIPT_SECONDS}, and {scripts.SELFTEST_SECONDS} for a selftest"
    )
    add("--lint", action="store_true", help="run checkpatch, a build, W=1 and sparse on each patch")
    add(
        "-s",
        "--scenario",
        dest="scenarios",
        action="append",
        default=[],
        metavar="NAME",
        help="one of ours, or a folder (default: all, but none with a script, a selftest or"
        " --lint); may recur",
    )
    add("--only", choices=("check", "bench"), help="leave the other half of the scenarios out")
    flags.add_measuring(command, USUAL)
    flags.add_source(command)


def run(options: Namespace) -> int:
    try:
        verdict = _judge(options)
    except UntestableError as error:
        verdict = gate.untestable(error)
    print(f"Verdict: {verdict['word']}: {inert(verdict['cause'])}")
    return STATUSES[verdict["word"]]


def _judge(options: Namespace) -> Judgement:
    has_own_test = bool(options.scripts or options.selftests or options.lint)
    trial = change.trial_of(options, options.on, is_wide=has_own_test)
    if not trial.changes_anything:
        raise NetproofError("try takes patches, --commits, --tree or --image, or a --config alone")
    if (options.lint or options.each) and not (trial.patches or trial.commits):
        raise NetproofError(
            "--lint and --each go patch by patch, so they need patches or --commits"
        )
    if options.debug and options.only == "bench":
        raise NetproofError("a kernel with --debug is not measured; leave out --only bench")
    # A test that fails without the change only for lack of a symbol would pass for a cure.
    trial = replace(
        trial,
        shares_config=trial.changes_source and (has_own_test or options.each),
        has_selftests=bool(options.selftests),
    )
    users = [scripts.read_reproducer(path) for path in dict.fromkeys(options.scripts)]
    manifest = change.manifest_of(options)
    selection = _selection_of(options, manifest, has_own_test=has_own_test)
    names = [*(each.name for each in users), *selection.scenarios]
    if twice := [name for name in names if names.count(name) > 1]:
        raise NetproofError(f"two of the tests are named {twice[0]}; rename one")
    wishes = Wishes(
        selection=selection,
        effort=flags.effort_of(options, len(selection.scenarios) + len(users), USUAL),
        scripts=users,
        selftests=list(map(scripts.parse_selftest, options.selftests)),
        boots=options.rounds or 1,
        seconds=options.timeout,
        is_guard=options.guard,
        measures=options.only != "check" and not options.debug,
        lint=options.lint,
        each=options.each,
        profile=options.profile,
        out_dir=options.out,
    )
    with prepared(manifest, trial) as ready:
        return judge(manifest, ready, wishes)


def _selection_of(options: Namespace, manifest: Manifest, *, has_own_test: bool) -> Selection:
    names = own_scenarios.admit(manifest, options.scenarios)
    if not names and (options.step or not has_own_test):
        names = manifest["scenarios"]
    selection = Selection(
        *(manifest, names, options.step, options.size),
        full=options.full,
        with_checks=options.only != "bench",
        with_cures=not options.guard,
    )
    if options.only == "check" or options.debug:
        selection.measured = []
    if names and not selection.scenarios:
        raise NetproofError(
            f"{'--debug' if options.debug else f'--only {options.only}'} leaves none of those steps"
        )
    return selection
