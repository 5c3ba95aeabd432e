"""Reads the output of the kernel's selftests, and compares two runs of one."""

import re
from collections import Counter
from typing import Literal

Outcome = Literal["passed", "failed", "skipped"]

EXIT_STATUS = "the exit status"
# kselftest gives 4 for a skip.
_STATUSES: dict[int | None, Outcome] = {0: "passed", 4: "skipped"}

# The scripts share no format.
_FORMATS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"ok \d+ (?P<name>.*?) ?# (?P<word>skip|xfail).*",
        r"(?P<word>ok|not ok) \d+ (?P<name>.*)",
        r"(?P<name>.*?)\s*\[ *(?P<word>ok|fail|skip|xfail) *\]",
        r"(?P<word>pass|fail|skip|error): (?P<name>.*)",
        r"(?P<name>\S.*?) {2,}(?P<word>ok|fail)\b.*",
        r"(?P<name>.*) (?P<word>works) correctly",
        r"(?P<name>)(?:test passed )?(?P<word>ok)",
    )
]
_OUTCOMES: dict[str, Outcome] = {
    "ok": "passed",
    "pass": "passed",
    "works": "passed",
    "xfail": "passed",
    "skip": "skipped",
}
_TIMING = re.compile(r"#? ?time=\d+ms|\(duration *\d+ms\)")
_RANDOM_NAMESPACE_SUFFIX = re.compile(r"\b(ns\w*)-[A-Za-z0-9]{6,8}\b")


def parse(output: str, status: int | None) -> dict[str, Outcome]:
    """Name each subtest's outcome. A name that recurs gets a number."""
    outcomes: dict[str, Outcome] = {}
    seen: Counter[str] = Counter()
    for line in output.splitlines():
        found = next(filter(None, (form.fullmatch(line.strip()) for form in _FORMATS)), None)
        if found:
            name = _RANDOM_NAMESPACE_SUFFIX.sub(
                r"\1", " ".join(_TIMING.sub("", found["name"]).split())
            )
            seen[name] += 1
            outcomes[f"{name} #{seen[name]}"] = _OUTCOMES.get(found["word"].lower(), "failed")
    outcomes[EXIT_STATUS] = _STATUSES.get(status, "failed")
    return outcomes


def passes(outcomes: dict[str, Outcome]) -> int:
    return sum(outcome == "passed" for name, outcome in outcomes.items() if name != EXIT_STATUS)


def regressions(before: dict[str, Outcome], after: dict[str, Outcome]) -> list[str]:
    """Return each new failure, each new skip, and each subtest that no longer runs."""
    return [
        f"{name}: {before.get(name, 'absent')} became {after.get(name, 'absent')}"
        for name in before | after
        if after.get(name) not in ("passed", before.get(name))
        and (name in after or before[name] == "passed")
    ]
