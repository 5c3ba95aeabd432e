import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import netproof
from netproof.guest.call import command_for

WORK = """
import os
from netproof.guest.system import detach
seen = []
def remember(text, *, times):
    seen.append(text * times)
    return seen
def fail():
    raise ValueError("on purpose")
def die():
    os.kill(os.getpid(), 9)
def leave_a_child(pipe):
    if detach():
        open(pipe).read()
    return "back"
"""


@pytest.fixture
def call(tmp_path):
    for name, text in {"__init__": "", "work": WORK, "broken": "1 / 0"}.items():
        (tmp_path / f"{name}.py").write_text(text)
    environment = {
        **os.environ,
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PYTHONPATH": str(Path(netproof.__file__).parent.parent),
    }

    def call(module, function, *args, **kwargs):
        names = str(tmp_path), f"scenario.{module}", function
        command = command_for(*names, json.dumps([args, kwargs]), str(tmp_path / "pipes"))
        with (tmp_path / "console").open("a") as console:
            ended = subprocess.run(
                ["bash", "-euo", "pipefail", "-c", command],
                stdout=subprocess.PIPE,
                stderr=console,
                env=environment,
                timeout=60,
                check=False,
            )
        return ended.returncode or json.loads(ended.stdout)

    yield call
    os.kill(int((tmp_path / "pipes/pid").read_text()), signal.SIGKILL)


def test_calls_share_no_state_and_text_stays_text(call):
    text = "'$(false) %s \\n\n\"é"
    assert call("work", "remember", text, times=2) == [text * 2]
    assert call("work", "remember", "x", times=200_000) == ["x" * 200_000]


def test_a_failure_reaches_the_caller_and_spares_the_server(call, tmp_path):
    assert call("work", "fail") == call("broken", "anything") == 1
    assert call("work", "die") == 128 + signal.SIGKILL
    console = (tmp_path / "console").read_text()
    assert "on purpose" in console
    assert console.count("ZeroDivisionError") == 1
    assert call("work", "remember", "x", times=1) == ["x"]


def test_a_detached_child_does_not_hold_the_call(call, tmp_path):
    os.mkfifo(tmp_path / "release")
    assert call("work", "leave_a_child", str(tmp_path / "release")) == "back"
    (tmp_path / "release").write_text("")
