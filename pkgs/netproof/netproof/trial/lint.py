"""Holds a user's patches to the checks of our own series. pkgs/kernel/workshop runs them."""

import re

from netproof.errors import NetproofError
from netproof.program.processes import say
from netproof.results import Judgement, Lint
from netproof.trial.kernel import WITH_CHANGE, Prepared

VARIABLE = "NETPROOF_MAILS"
# It counts in our own copy of the mail.
_LINE_OF_MAIL = re.compile(r"^:?\d+: ")


def lint(prepared: Prepared) -> list[Lint]:
    nix, found = prepared.nix, []
    for patch, kernel in zip(prepared.changes, prepared.kernel_after_each, strict=True):
        say(f"building the kernel after {patch.name}")
        found.append(Lint(patch=patch.name, findings=[]))
        try:
            nix.kernel(kernel)
        except NetproofError:
            # The later patches, and the comparison of warnings, need this kernel.
            found[-1]["findings"].append("the kernel does not build after this patch")
            return found
    say("running checkpatch, and compiling each patch with W=1 and sparse")
    mails = [
        nix.store_bytes("mail", patch.message + b"---\n" * bool(patch.message) + patch.diff)
        for patch in prepared.changes
    ]
    reports = nix.workshop(WITH_CHANGE, "lint", {VARIABLE: nix.encoded(mails)})
    for number, each in enumerate(found, 1):
        for tool in ("checkpatch", "warnings"):
            lines = (reports / f"{number}.{tool}").read_text(errors="replace").splitlines()
            each["findings"] += [_LINE_OF_MAIL.sub("", line) for line in lines if line.strip()]
    return found


def conclude(found: list[Lint]) -> Judgement:
    if faulty := [each["patch"] for each in found if each["findings"]]:
        return Judgement(word="bad", cause=f"lint finds fault with {', '.join(faulty)}")
    return Judgement(word="good", cause="lint finds nothing")
