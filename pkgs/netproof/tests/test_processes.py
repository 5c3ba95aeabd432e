import os
import select
import sys

import pytest

from netproof.program.processes import supervised

# Its child ignores the polite request, and holds the output open for as long as it lives.
STUBBORN_FAMILY = """
import os, signal, sys, time
signal.signal(signal.SIGINT, signal.SIG_IGN)
if os.fork():
    signal.signal(signal.SIGINT, lambda *_: sys.exit(42))
    print("ready", flush=True)
time.sleep(600)
"""


def test_an_interruption_asks_first_and_then_ends_the_whole_group():
    command = [sys.executable, "-c", STUBBORN_FAMILY]
    with (
        pytest.raises(KeyboardInterrupt),
        supervised(command, {}, merge_errors=True) as (process, output),
    ):
        assert output.readline() == "ready\n"
        pipe = os.dup(output.fileno())
        raise KeyboardInterrupt
    assert process.returncode == 42
    assert select.select([pipe], [], [], 30)[0]
    assert os.read(pipe, 1) == b""
