"""portable/run answers --help and wrong usage as the program would, with nothing installed.

With NETPROOF_UPDATE=1, the copies of the help texts are written afresh.
"""

import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from netproof.cli import main

PORTABLE = Path(__file__).parents[1] / "portable"
SET_UP_BEGAN = "runs on x86-64 Linux only"


@pytest.fixture
def run(tmp_path):
    """On a machine whose first step of the set-up fails, and that has no other tools."""
    for tool in ("cat", "dirname", "grep", "realpath", "sed", "tr"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    (tmp_path / "uname").write_text("#!/bin/sh\necho Other\n")
    (tmp_path / "uname").chmod(0o755)

    def run(*arguments):
        return subprocess.run(
            [shutil.which("bash"), PORTABLE / "run", *arguments],
            env={"PATH": tmp_path, "HOME": tmp_path},
            capture_output=True,
            text=True,
            check=False,
        )

    return run


@pytest.mark.parametrize("command", ["", *main.COMMANDS])
def test_help_is_the_programs_own(run, monkeypatch, capsys, command):
    monkeypatch.setenv("COLUMNS", "80")
    arguments = [*command.split(), "--help"]
    with pytest.raises(SystemExit):
        main.run(arguments)
    text = capsys.readouterr().out
    if os.environ.get("NETPROOF_UPDATE"):
        (PORTABLE / f"help/{command or 'netproof'}.txt").write_text(text)
    answer = run(*arguments)
    assert (answer.returncode, answer.stdout, answer.stderr) == (0, text, "")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["bnech"], 2, "there is no command 'bnech'"),
        ([""], 2, "there is no command ''"),
        (["--ronuds", "3"], 2, "bench has no flag '--ronuds'"),
        (["--rounds", "0"], 2, "expects a whole number above 0, found '0'"),
        (["--size", "vlans"], 2, "expects NAME=NUMBER"),
        (["bench", "--s", "x"], 2, "could be any of"),
        (["check", "--junit"], 2, "--junit expects FILE"),
        (["check", "--quick=yes"], 2, "takes no value"),
        (["pin"], 2, "pin takes RELEASE"),
        (["compare", "a", "b", "c"], 2, "compare takes OLD [NEW]"),
        (["lock", "--linux", "7.3"], 2, "lock takes no arguments"),
        (["fetch", "x"], 2, "fetch takes no arguments but"),
        (["try"], 128, "try takes patches"),
        (["try", "a", "--on", "debug"], 128, "one of {stock,patched}"),
    ],
)
def test_wrong_usage_is_refused_before_any_set_up(run, arguments, status, message):
    answer = run(*arguments)
    assert answer.returncode == status
    assert message in answer.stderr


@pytest.mark.parametrize("command", main.COMMANDS)
def test_nothing_that_the_program_takes_is_refused(run, monkeypatch, command):
    monkeypatch.setattr(main.COMMANDS[command], "run", lambda _: 0)
    flags = re.findall(r"--(?!help)[a-z-]+", (PORTABLE / f"help/{command}.txt").read_text())
    values = ["3", "007", "a=1", "stock", "check", "a b", "-1", "-", "--", "$(x)", "-sx", "-x y"]
    dice, taken = random.Random(command), 0
    while taken < 25:
        arguments = [command, "operand"][: dice.randint(1 + (command == "try"), 2)]
        for _ in range(dice.randrange(4)):
            flag, value = dice.choice(flags)[: dice.randint(4, 12)], dice.choice(values)
            arguments += dice.choice([[flag], [flag, value], [f"{flag}={value}"], [value]])
        try:
            if main.run(arguments) != 0:
                continue
        except SystemExit:
            continue
        taken += 1
        assert SET_UP_BEGAN in run(*arguments).stderr, arguments
